"""Page one: the findings in sentences, and the headline figures."""

from cmcore.conventions import MUCH_SILENCE
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.features import chosen_features
from cmcore.report.context import Context, latest
from cmcore.report.job import Summary
from cmcore.report.sentences import opened, sentence, subject, whole_ear
from cmcore.spec.blocks import Findings, Headline
from cmcore.tables.schemas import Row, records
from cmcore.tables.wording import ear_name, interval, is_null, joined, percent


def _verdicts(context: Context) -> list[tuple[str, str]]:
    """Each comparison's warning, if any, and its sentence. Those with a warning come first."""
    found = []
    visits = context.comparisons("visit_changes")
    for comparison in visits:
        row = whole_ear(comparison)
        text = sentences.verdict(comparison, sentences.visit_role(row, visits, context.job.layout.baseline))
        found.append((sentences.warning(comparison), opened(subject(row), text)))
    for comparison in context.comparisons():
        row = whole_ear(comparison)
        if row.compared != "date":
            text = opened(subject(row, dated=len(context.job.dates) > 1), sentences.verdict(comparison))
            found.append((sentences.warning(comparison), text))
    return sorted(found, key=lambda item: not item[0])


def _test_sentences(block: Findings, context: Context, test: Row) -> str:
    bounds = interval(test.score_low, test.score_high)
    sure = f" (95% interval {bounds})" if bounds else ""
    parts = [f"{percent(test.score)} of syllables were heard correctly{sure}."]
    if test.no_response_share > MUCH_SILENCE:
        parts.append(f"There was no response on {percent(test.no_response_share)} of trials.")
    else:
        rows = records(chosen_features(context.rows("features", test), None))
        sure_rows = [row for row in rows if not is_null(row.it) and not row.few_trials and is_null(row.it_answered)]
        if len(sure_rows) == len(rows) <= 4 and all(row.no_response_share <= MUCH_SILENCE for row in rows):
            parts.append(
                f"Information transfer was {joined([f'{percent(row.it)} for {row.feature}' for row in rows])}."
            )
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
        own = latest(context.rows("reference", test, ["ear", "condition"]))
        if harder := own["stimulus"][own["harder"]].tolist():
            parts.append(f"Clearly harder than for the reference group: {joined(harder)}.")
    return opened(context.label(test), " ".join(parts))


@view.register
def _findings(block: Findings, context: Context) -> View:
    verdicts = _verdicts(context)
    several_snrs = context.table("information")["snr"].nunique() > 1
    return {
        "verdicts": verdicts,
        "tests": [_test_sentences(block, context, test) for test in context.main_tests()],
        "note": "A change is measured over all the sounds and SNRs that both sides share."
        if verdicts and several_snrs
        else "",
    }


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
    return {"rows": rows, "note": " ".join(notes)}


def summarise(context: Context) -> Summary:
    """A patient's line in a batch's index."""
    verdicts = _verdicts(context)
    headlines = (
        opened(context.label(test), f"{sentences.score_text(test)} correct, IT {sentences.it_text(test)}")
        for test in context.tests()
    )
    declines = tuple((warning, text) for warning, text in verdicts if warning)
    return Summary(tuple(headlines), declines, tuple(text for warning, text in verdicts if not warning))
