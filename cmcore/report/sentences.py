"""Results in plain sentences. Each says what was measured and how sure that is, and none diagnoses."""

import math

import pandas as pd

from cmcore.tables.schemas import Row, records
from cmcore.tables.wording import day, ear_name, interval, is_null, joined, percent, signed


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "."


def it_text(test: Row) -> str:
    """IT with its interval, or why there is none."""
    if test.few_trials and not is_null(test.it_raw):
        return "too few trials"
    if is_null(test.it_raw):
        return "needs two sounds"
    bounds = "raw, which overstates" if is_null(test.it) else f"({interval(test.it_low, test.it_high)})"
    return (
        f"{percent(test.it_raw if is_null(test.it) else test.it)} {bounds}{', but misnamed' if test.misnamed else ''}"
    )


def score_text(test: Row) -> str:
    bounds = interval(test.score_low, test.score_high)
    return percent(test.score) + (f" ({bounds})" if bounds else "")


def whole_ear(comparison: pd.DataFrame) -> Row:
    """The first row of a comparison is its whole ear."""
    return records(comparison.head(1))[0]


def sides(row: Row) -> tuple[str, str]:
    """The baseline and the other side, as phrases: "with flat" and "with NAL-R at 65 dB"."""
    days_differ, levels_differ = (
        not is_null(first) and not is_null(second) and first != second
        for first, second in ((row.baseline_date, row.against_date), (row.level_baseline, row.level_against))
    )

    def phrase(name: str, date: pd.Timestamp, level: str) -> str:
        ear = "both ears" if name == "both" else f"the {ear_name(name).lower()}"
        parts = [] if row.compared == "date" else [f"with {name if row.compared == 'condition' else ear}"]
        parts += [f"on {day(date)}"] if days_differ else []
        parts += [f"at {level}"] if levels_differ else []
        return " ".join(parts)

    return phrase(row.baseline, row.baseline_date, row.level_baseline), phrase(
        row.against, row.against_date, row.level_against
    )


def subject(row: Row, *, ear: bool = True, dated: bool = False) -> str:
    """What a comparison holds fixed, to open a sentence with."""
    parts = [
        ear_name(row.ear) if ear else "",
        "" if is_null(row.condition) else row.condition,
        day(row.date) if dated else "",
    ]
    return ", ".join(filter(None, parts))


def opened(opening: str, text: str) -> str:
    return f"{opening}: {text}" if opening else text[:1].upper() + text[1:]


def verdict(comparison: pd.DataFrame, baseline_role: str = "") -> str:
    """A comparison's verdict on the whole ear and on its sounds. It begins in lower case."""
    row = whole_ear(comparison)
    before, after = sides(row)
    before += f", {baseline_role}" if baseline_role else ""
    if is_null(row.verdict):
        return (
            f"there is no verdict on the result {after} against that {before}, because {row.note}.{_differences(row)}"
        )
    size, noun = abs(100 * row.difference), "difference" if row.compared == "ear" else "change"
    digits = 1 if size < 0.95 and row.verdict != "no clear change" else 0
    if row.verdict == "no clear change":
        text = (
            f"no clear {noun} in the overall score {after} against that {before} ({signed(100 * row.difference)} "
            "in 100; "
            f"95% interval {signed(100 * row.low)} to {signed(100 * row.high)}). "
            f"A {noun} of up to {math.ceil(100 * row.detectable)} in 100 could have been missed."
        )
    else:
        least, most = sorted(abs(100 * bound) for bound in (row.low, row.high))
        amount = f"{size:.{digits}f}"
        text = (
            f"{after}, {amount} {'more' if row.difference > 0 else 'fewer'} "
            f"{'syllable in 100 was' if amount == '1' else 'syllables in 100 were'} heard correctly than {before} "
            f"(95% interval {least:.{int(least < 0.95)}f} to {most:.0f})."
        )
    text += " " + _scores(comparison, noun)
    for direction in ("worse", "better"):
        if sounds := clear_sounds(comparison, direction):
            text += f" Clearly {direction} {after}: {joined(sounds)}."
    if row.trials_left_out > row.trials_used:
        total = row.trials_used + row.trials_left_out
        text += f" This rests on only {row.trials_used:,.0f} of {total:,.0f} trials, since the rest had no counterpart."
    return text + _differences(row)


def _scores(comparison: pd.DataFrame, noun: str) -> str:
    """The scores before and after: in quiet and in noise, each with its own verdict, if there are both."""
    parts = records(comparison[comparison["unit"].isin(["quiet", "noise"])]) or [whole_ear(comparison)]
    texts, sounds = [], whole_ear(comparison).stimuli
    for part in parts:
        where = {"quiet": " in quiet", "noise": f" in noise (SNR {part.snrs})", "ear": ""}[part.unit]
        where += f" on only {part.stimuli:.0f} of the {sounds:.0f} sounds" if part.stimuli < sounds else ""
        outcome = f", {part.verdict.replace('change', noun)}" if len(parts) > 1 else ""
        texts.append(f"{percent(part.score_baseline)} to {percent(part.score_against)}{where}{outcome}")
    return f"On what both share: {'; '.join(texts)}."


def _differences(row: Row) -> str:
    return "" if is_null(row.differs) else f" The two tests also differ in {row.differs}."


def clear_sounds(comparison: pd.DataFrame, direction: str) -> list[str]:
    return comparison["item"][(comparison["unit"] == "stimulus") & (comparison["verdict"] == direction)].tolist()


def warning(comparison: pd.DataFrame) -> str:
    """The words that flag a clear fall, if there is one. One ear being worse than the other is none."""
    row, fallen = whole_ear(comparison), set(comparison["unit"][comparison["verdict"] == "worse"])
    endings = {"ear": ".", "quiet": " in quiet.", "noise": " in noise.", "stimulus": " on some sounds."}
    ending = next((ending for unit, ending in endings.items() if unit in fallen), None)
    return "" if row.compared == "ear" or not ending else ("Decline" if row.compared == "date" else "Worse") + ending


def visits_to_tell(comparisons: list[pd.DataFrame], baseline: str | None) -> list[tuple[pd.DataFrame, str]]:
    """Of the latest visit's comparisons with all earlier ones, those worth a sentence, each with that visit's role.

    They are the previous visit and the largest clear fall. A gain since the first visit is told only without a fall.
    """
    by_subject: dict[str, list[pd.DataFrame]] = {}
    for comparison in sorted(comparisons, key=lambda rows: whole_ear(rows).baseline_date, reverse=True):
        by_subject.setdefault(subject(whole_ear(comparison)), []).append(comparison)
    told = []
    for name in dict.fromkeys(subject(whole_ear(comparison)) for comparison in comparisons):
        own = by_subject[name]
        rows = [whole_ear(comparison) for comparison in own]
        judged = [number for number, row in enumerate(rows) if not is_null(row.verdict)]
        falls = sorted(
            (n for n in judged if warning(own[n])), key=lambda n: (rows[n].verdict != "worse", rows[n].difference)
        )
        named = [number for number, row in enumerate(rows) if row.baseline == baseline]
        roles = dict.fromkeys(named, "the baseline visit") | {0: "the previous visit"}
        if len(judged) > 1:
            roles.setdefault(max(judged, key=lambda number: rows[number].score_baseline), "the best earlier visit")
        roles.setdefault(len(rows) - 1, "the first visit")
        for number in dict.fromkeys([*falls[:1], 0, *judged[:1], *([] if falls else named or judged[-1:])]):
            told.append((own[number], roles.get(number, "an earlier visit")))
    return told


def matching(row: Row) -> str:
    """What a comparison rests on, and what it left out."""
    snrs = "" if is_null(row.snrs) else f" (SNR {row.snrs})"
    left_out = (
        f"{row.trials_left_out:,.0f} trials with no counterpart were left out"
        if row.trials_left_out
        else "none was left out"
    )
    return f"Matched on the sounds and SNRs tested both ways{snrs}: {row.trials_used:,.0f} trials, and {left_out}."


def wrong_responses(confusions: list[Row], stimulus: str) -> list[Row]:
    """The rows of a stimulus's errors, commonest first."""
    return sorted((row for row in confusions if row.stimulus == stimulus != row.response), key=lambda row: -row.share)


def heard_as(row: Row) -> str:
    return "no response" if is_null(row.response) else row.response + ("*" if row.unusual else "")


def hardest(stimuli: pd.DataFrame, count: int) -> list[Row]:
    return records(stimuli[stimuli["error"] > 1e-9].sort_values("error", ascending=False, kind="stable").head(count))


def against_group(row: Row) -> str:
    """An ear's overall score beside the reference group's."""
    snrs = "" if is_null(row.snrs) else f" (SNR {row.snrs})"
    scores = f"over all that it shares with the reference group{snrs}, {percent(1 - row.error)} were correct"
    text = f"{scores}, against the group's {percent(1 - row.reference_error)}"
    if is_null(row.p_value):
        return f"{text}."
    if row.harder:
        return f"{text}, which is clearly lower."
    if is_null(row.detectable):
        return f"{text}. There are too few trials or people to tell whether that is lower."
    missed = math.ceil(100 * row.detectable)
    return f"{text}, which is not clearly lower. Up to {missed} in 100 fewer could have been missed."
