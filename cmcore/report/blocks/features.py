"""Feature IT and SINFA."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from cmcore import plots
from cmcore.conventions import MUCH_SILENCE
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.context import Context, NotApplicable, by_ear
from cmcore.report.figures import figure
from cmcore.sounds.features import BUILT_IN
from cmcore.spec.blocks import Features, Sinfa
from cmcore.tables.schemas import records
from cmcore.tables.wording import interval, is_null, percent


def feature_names(available: Sequence[str], wanted: Sequence[str] | None) -> list[str]:
    """The features to show. Of the full English table, voicing, manner and place are enough by default."""
    if wanted is None:
        wanted = BUILT_IN["english-consonants"] if set(BUILT_IN["english"]) <= set(available) else available
    return [name for name in dict.fromkeys(wanted) if name in set(available)]


def chosen_features(rows: pd.DataFrame, wanted: Sequence[str] | None) -> pd.DataFrame:
    return rows[rows["feature"].isin(feature_names(rows["feature"].tolist(), wanted))]


@view.register
def _features(block: Features, context: Context) -> View:
    tests = context.tests()
    frames = [chosen_features(context.rows("features", test), block.features) for test in tests]
    rows = pd.concat(frames)
    if not (rows["it_raw"].notna() & ~rows["few_trials"]).any():
        raise NotApplicable(
            rows["note"].iloc[0] if len(rows) else "the feature table has none of the features asked for"
        )
    names, table = list(dict.fromkeys(rows["feature"])), []
    notes = list(
        dict.fromkeys(f"{row.feature}: {row.note}." for row in records(rows) if is_null(row.it_raw) or row.misnamed)
    )
    for test, frame in zip(tests, frames):
        own = {row.feature: row for row in records(frame)}
        cells = [
            "–" if name not in own or is_null(own[name].it_raw) else sentences.it_text(own[name]) for name in names
        ]
        table.append((context.label(test), cells))
        if silent := [row for row in own.values() if row.no_response_share > MUCH_SILENCE]:
            answered = ", ".join(
                f"{row.feature} "
                + (
                    "not measurable"
                    if is_null(row.it_answered)
                    else f"{percent(row.it_answered)} ({interval(row.it_answered_low, row.it_answered_high)})"
                )
                for row in silent
            )
            share = percent(max(row.no_response_share for row in silent))
            text = (
                f"{share} of trials had no usable response, and silence can look like information. "
                f"On answered trials: {answered}."
            )
            notes.append(sentences.opened(context.label(test), text))
        elif test.no_response_share > 0:
            notes.append(
                sentences.opened(
                    context.label(test, snr=False), f"no response on {percent(test.no_response_share)} of trials."
                )
            )
    if len(set(rows["ear"].fillna(""))) < len(tests):
        notes.append("These are single tests: to compare them, use the matched change.")
    drawn = rows[rows["it"].notna() & ~rows["few_trials"] & ~rows["misnamed"]]
    panels = [partial(plots.feature_bars, context.ordered(own)) for _, own in by_ear(drawn)]
    return {
        "figures": [figure(context, panels, 31, margins=(12, 3, 5.5, 5 if len(names) < 6 else 13))] if panels else [],
        "tests": [label for label, _ in table],
        "rows": list(zip(names, zip(*(cells for _, cells in table)))),
        "note": " ".join(notes),
    }


@view.register
def _sinfa(block: Sinfa, context: Context) -> View:
    tables, reason = [], None
    for test in context.tests():
        rows = records(context.rows("sinfa", test))
        if test.few_trials or not is_null(rows[0].note):
            reason = test.note if test.few_trials else rows[0].note
        else:
            tables.append((context.label(test), rows))
    if not tables:
        raise NotApplicable(reason)
    note = "Each step holds the features above it constant. These bits are raw, so few trials inflate the later steps."
    return {"tables": tables, "note": note + (f" Left out: {reason}." if reason else "")}
