"""Page one: the findings in sentences, and the headline figures."""

from cmcore.conventions import MUCH_SILENCE
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.features import chosen_features
from cmcore.report.context import TEST, Context
from cmcore.report.job import Summary
from cmcore.report.sentences import opened, sentence, subject, whole_ear
from cmcore.spec.blocks import Findings, Headline
from cmcore.tables.schemas import Row, records
from cmcore.tables.wording import ear_name, interval, is_null, joined, percent


def _verdicts(context: Context) -> list[tuple[str, str]]:
    """Each comparison's warning, if any, and its sentence. Those with a warning come first."""
    found = []
    for comparison, role in sentences.visits_to_tell(context.comparisons("visit_changes"), context.job.layout.baseline):
        text = opened(subject(whole_ear(comparison)), sentences.verdict(comparison, role))
        found.append((sentences.warning(comparison), text))
    for comparison in context.comparisons():
        row = whole_ear(comparison)
        if row.compared != "date":
            text = opened(subject(row, dated=len(context.job.dates) > 1), sentences.verdict(comparison))
            found.append((sentences.warning(comparison), text))
    return sorted(found, key=lambda item: not item[0])


def _uncompared(context: Context) -> list[tuple[str, str]]:
    """A sentence for each of a report's several conditions that an ear has nothing to set beside."""
    rows = map(whole_ear, context.comparisons())
    compared = {(ear_name(row.ear), name) for row in rows for name in (row.baseline, row.against)}
    comparing = len(context.conditions()) > 1 and context.job.layout.compare == "condition"
    return [
        (
            "",
            opened(
                context.label(test, snr=False), "nothing to compare it with, since this ear had no other condition."
            ),
        )
        for test in context.tests()
        if comparing and not is_null(test.condition) and (ear_name(test.ear), test.condition) not in compared
    ]


def _information_sentences(context: Context, test: Row) -> list[str]:
    """Feature IT is given only where it means that the feature was heard."""
    if test.no_response_share > MUCH_SILENCE:
        return [f"There was no response on {percent(test.no_response_share)} of trials."]
    rows = records(chosen_features(context.rows("features", test), None))
    texts = ["Sounds were told apart, but consistently misnamed."] if test.misnamed else []
    if swapped := [f"{row.feature} ({percent(row.score)} right)" for row in rows if row.misnamed]:
        return [*texts, f"Answers were consistently swapped in {joined(swapped)}."]
    sure = all(not is_null(row.it) and not row.few_trials and row.no_response_share <= MUCH_SILENCE for row in rows)
    if sure and 0 < len(rows) <= 4 and not test.misnamed:
        texts.append(f"Information transfer was {joined([f'{percent(row.it)} for {row.feature}' for row in rows])}.")
    return texts


def _test_sentences(block: Findings, context: Context, test: Row) -> str:
    bounds = interval(test.score_low, test.score_high)
    sure = f" (95% interval {bounds})" if bounds else ""
    parts = [f"{percent(test.score)} of syllables were heard correctly{sure}."]
    parts += _information_sentences(context, test)
    confusions, named = records(context.rows("confusions", test)), []
    for row in sentences.hardest(context.rows("stimuli", test), block.hardest):
        errors = sentences.wrong_responses(confusions, row.stimulus)
        main = [error for error in errors if error.share > errors[0].share - 1e-9]
        heard = joined(["no response" if is_null(error.response) else error.response for error in main], "or")
        named.append(
            f"{row.stimulus} ({percent(1 - row.error)} correct; "
            + (f"commonest error {heard})" if len(main) < 3 else "errors varied)")
        )
    if named:
        parts.append(f"The lowest score{'s were' if len(named) > 1 else ' was'} on {joined(named)}.")
    if context.has("reference"):
        overall, own = (context.rows(name, test, TEST[:-1]) for name in ("reference_scores", "reference"))
        parts += [opened("", sentences.against_group(row)) for row in records(overall.dropna(subset="error"))]
        if harder := own["stimulus"][own["harder"]].tolist():
            parts.append(f"Clearly harder than for the reference group: {joined(harder)}.")
    return opened(context.label(test), " ".join(parts))


@view.register
def _findings(block: Findings, context: Context) -> View:
    verdicts = _verdicts(context)
    note = "A change is measured on the recordings and SNRs that both sides share, each with equal weight."
    return {
        "verdicts": verdicts + _uncompared(context),
        "tests": [_test_sentences(block, context, test) for test in context.main_tests()],
        "note": note if verdicts else "",
    }


def _details(context: Context) -> tuple[list[str], list[list[str]]]:
    """The head and the rows of a table of how each test was given, from the latest back."""
    frame = context.table("details").sort_values(["date", "ear"], ascending=False, kind="stable")
    names = {"level_given": "Level", "list": "List", "map": "Map", "transducer": "Transducer", "notes": "Notes"}
    shown = [name for name in names if frame[name].notna().any()]
    rows = [
        [context.label(row, snr=False) or "All trials", *("" if is_null(text) else text for text in texts)]
        for row, texts in zip(records(frame), frame[shown].to_numpy())
    ]
    return ["Test conditions", *(names[name] for name in shown)], rows


@view.register
def _headline(block: Headline, context: Context) -> View:
    tests = context.tests()
    rows = [
        {
            "test": context.label(test) or "All trials",
            "score": sentences.score_text(test),
            "it": sentences.it_text(test),
            "trials": "not known" if is_null(test.trials) else f"{test.trials:,.0f}",
            "stimuli": test.stimuli,
            "chance": percent(test.chance),
        }
        for test in tests
    ]
    notes = ["Brackets hold 95% intervals. IT is the share of the information in the sounds that reached the answers."]
    if len({ear_name(test.ear) for test in tests}) < len(tests):
        notes.append("These rows are single tests: to compare conditions, use the matched verdict.")
    notes += dict.fromkeys(sentence(test.note) for test in tests if not is_null(test.note))
    return {"rows": rows, "details": _details(context), "note": " ".join(notes)}


def summarise(contexts: list[Context]) -> Summary:
    """A patient's line in the index, from a context for each of their tests."""
    headlines, verdicts = [], []
    for context in contexts:
        name = f"{str(context.material).capitalize()}. " if context.material else ""
        verdicts += [(warning, name + text) for warning, text in _verdicts(context)]
        for test in context.tests():
            result = f"{sentences.score_text(test)} correct, IT {sentences.it_text(test)}"
            headlines.append(name + opened(context.label(test), result))
    declines = tuple((warning, text) for warning, text in verdicts if warning)
    return Summary(tuple(headlines), declines, tuple(text for warning, text in verdicts if not warning))
