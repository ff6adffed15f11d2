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
    if is_null(test.it):
        return "needs two sounds" if is_null(test.it_raw) else f"{percent(test.it_raw)} raw, which overstates"
    return f"{percent(test.it)} ({interval(test.it_low, test.it_high)})"


def score_text(test: Row) -> str:
    bounds = interval(test.score_low, test.score_high)
    return percent(test.score) + (f" ({bounds})" if bounds else "")


def whole_ear(comparison: pd.DataFrame) -> Row:
    """The first row of a comparison is its whole ear."""
    return records(comparison.head(1))[0]


def sides(row: Row) -> tuple[str, str]:
    """The baseline and the other side, as phrases: "with flat" and "with NAL-R"."""
    if row.compared == "date":
        return f"on {day(row.baseline_date)}", f"on {day(row.against_date)}"
    apart = not is_null(row.baseline_date) and not is_null(row.against_date) and row.baseline_date != row.against_date
    first, second = (
        (
            f"with {name}"
            if row.compared == "condition"
            else f"with {'the ' if name != 'both' else ''}{ear_name(name).lower()}"
        )
        + (f" on {day(date)}" if apart else "")
        for name, date in ((row.baseline, row.baseline_date), (row.against, row.against_date))
    )
    return first, second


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
        return f"there is no verdict on the result {after} against that {before}, because {row.note}."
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
        bounds = (row.low, row.high) if row.difference > 0 else (-row.high, -row.low)
        amount = f"{size:.{digits}f}"
        text = (
            f"{after}, {amount} {'more' if row.difference > 0 else 'fewer'} "
            f"{'syllable in 100 was' if amount == '1' else 'syllables in 100 were'} heard correctly than {before} "
            f"(95% interval {interval(*bounds)})."
        )
    for direction in ("worse", "better"):
        if sounds := clear_sounds(comparison, direction):
            text += f" Clearly {direction} {after}: {joined(sounds)}."
    return text


def clear_sounds(comparison: pd.DataFrame, direction: str) -> list[str]:
    return comparison["item"][(comparison["unit"] == "stimulus") & (comparison["verdict"] == direction)].tolist()


def warning(comparison: pd.DataFrame) -> str:
    """The word that flags a clear fall, if there is one. One ear being worse than the other is none."""
    row = whole_ear(comparison)
    if row.compared == "ear" or not (row.verdict == "worse" or clear_sounds(comparison, "worse")):
        return ""
    return ("Decline" if row.compared == "date" else "Worse") + ("." if row.verdict == "worse" else " on some sounds.")


def visit_role(row: Row, comparisons: list[pd.DataFrame], baseline: str | None) -> str:
    """Whether a visit is the previous or the first, among one patient's comparisons over visits."""
    alike = [other for other in map(whole_ear, comparisons) if subject(other) == subject(row)]
    if row.baseline_date == max(other.baseline_date for other in alike):
        return "the previous visit"
    return "the baseline visit" if row.baseline == baseline else "the first visit"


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
