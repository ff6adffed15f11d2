"""Matched comparisons of conditions, visits and ears."""

from functools import partial

import pandas as pd
from markupsafe import Markup

from cmcore import plots
from cmcore.conventions import MUCH_SILENCE
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.features import feature_names
from cmcore.report.context import ALL_EARS, Context, NotApplicable
from cmcore.report.figures import figure
from cmcore.report.sentences import opened, subject, whole_ear
from cmcore.spec.blocks import Ears, EntropyChange, MatchedChange, PairedConfusions, StimulusChanges
from cmcore.tables.schemas import Row, records
from cmcore.tables.wording import is_null, signed

_FAMILY = (
    "Bars are 95% intervals for one sound. A triangle is a change that stays clear after allowing for all the sounds."
)
_SIDES = ("ear", "condition", "baseline", "against", "against_date")
_MOST_SOUNDS = 48


def _measured(context: Context, name: str = "changes", lacking: str = "nothing to compare") -> list[pd.DataFrame]:
    """The comparisons that have numbers."""
    comparisons = context.comparisons(name)
    measured = [rows for rows in comparisons if (rows["unit"] == "stimulus").any()]
    if not measured:
        note = whole_ear(comparisons[0]).note if comparisons else lacking
        raise NotApplicable("no trials pass the block's filter" if is_null(note) else note)
    return measured


def _title(context: Context, row: Row) -> str:
    before, after = (side.split(" ", 1)[1] for side in sentences.sides(row))
    opening = subject(row, ear=context.ear == ALL_EARS)
    return f"{opening}{': ' if opening else ''}{after} minus {before}"


def _counterpart(context: Context, name: str, row: Row) -> pd.DataFrame:
    return context.rows(name, row, list(_SIDES))


def _points(row: Row) -> str:
    bounds = "" if is_null(row.low) else f" ({signed(100 * row.low, 1)} to {signed(100 * row.high, 1)})"
    return signed(100 * row.difference, 1) + bounds


def _sound_chart(context: Context, comparison: pd.DataFrame) -> Markup:
    sounds = comparison[comparison["unit"] == "stimulus"]
    shown = sounds.loc[sounds["difference"].abs().nlargest(_MOST_SOUNDS).index]
    title = _title(context, whole_ear(comparison))[:60] + f" (the {_MOST_SOUNDS} largest)" * (len(shown) < len(sounds))
    bottom = 5 if shown["item"].str.len().sum() + len(shown) < (80 if context.block.width == "full" else 36) else 13
    return figure(
        context, [partial(plots.stimulus_changes, shown)], 28 + bottom, titles=[title], margins=(12, 3, 5.5, bottom)
    )


@view.register
def _matched_change(block: MatchedChange, context: Context) -> View:
    tables = []
    for comparison in _measured(context):
        row = whole_ear(comparison)
        measures = _counterpart(context, "information_changes", row)
        features, measures = measures["feature"], measures.dropna(subset="difference")
        wanted = ["all", *feature_names([name for name in features if name != "all"], None)[:3]]
        own = [measure for measure in records(measures) if measure.feature in wanted]
        parts = records(comparison[comparison["unit"].isin(["quiet", "noise"])])
        scores = [("Score", row), *((f"in {part.unit}", part) for part in parts if len(parts) > 1)]
        columns = [
            (name, f"{own.score_baseline:.1%}", f"{own.score_against:.1%}", _points(own)) for name, own in scores
        ]
        for it in own:
            name = "IT" if it.feature == "all" else f"{it.feature} IT"
            columns.append((name, f"{it.it_baseline:.1%}", f"{it.it_against:.1%}", _points(it)))
        notes = [sentences.matching(row)]
        if not is_null(row.note):
            notes.append(sentences.sentence(f"there is no verdict, because {row.note}"))
        elif row.angle_exceeds_chance and row.compared != "date":
            notes.append(
                f"The pattern of answers differs by more than chance and drift (angle {row.angle_degrees:.0f}°)."
            )
        if any(it.no_response_share > MUCH_SILENCE for it in own):
            notes.append("Over 20% of trials had no response, and silence can look like information.")
        before, after = (side.split(" ", 1)[1] for side in sentences.sides(row))
        names = [subject(row, ear=context.ear == ALL_EARS), before, after, "Difference"]
        tables.append({"rows": list(zip(names, *columns)), "note": " ".join(notes)})
    return {"tables": tables}


@view.register
def _stimulus_changes(block: StimulusChanges, context: Context) -> View:
    comparisons = _measured(context)
    missed = pd.concat(comparisons).query("unit == 'stimulus' and verdict == 'no clear change'")["detectable"]
    size = (
        f" In one sound, a change of {100 * missed.min():.0f} to {100 * missed.max():.0f} in 100 could have been "
        "missed."
        if len(missed)
        else ""
    )
    return {"figures": [_sound_chart(context, comparison) for comparison in comparisons], "note": _FAMILY + size}


@view.register
def _paired_confusions(block: PairedConfusions, context: Context) -> View:
    figures, notes = [], []
    for comparison in _measured(context):
        row, sounds = whole_ear(comparison), comparison[comparison["unit"] == "stimulus"]
        order = sounds.nlargest(block.count, "angle_degrees")["item"].tolist()
        paired = _counterpart(context, "paired_confusions", row)
        paired = paired[paired["stimulus"].isin(order)].sort_values(
            "stimulus", key=lambda names: names.map(order.index)
        )
        figures.append(figure(context, [partial(plots.paired_confusions, paired)], 14.5 + 5.6 * len(order)))
        before, after = sentences.sides(row)
        notes.append(
            opened(subject(row, ear=context.ear == ALL_EARS), f"each upper bar is {before}, and each lower {after}.")
        )
    return {"figures": figures, "note": " ".join(["The sounds whose answers moved most, perhaps by chance.", *notes])}


@view.register
def _entropy_change(block: EntropyChange, context: Context) -> View:
    comparisons = _measured(context)
    titles = [subject(whole_ear(rows), ear=context.ear == ALL_EARS)[:12] for rows in comparisons]
    return {
        "figures": [
            figure(context, [partial(plots.entropy_change, rows)], 48, titles=[title])
            for rows, title in zip(comparisons, titles)
        ],
        "note": "Each line is a sound. Left is fewer errors, and down is more consistent answers. "
        "Short lines arise by chance.",
    }


@view.register
def _ears(block: Ears, context: Context) -> View:
    comparisons = _measured(context, "ear_changes", "one ear")
    rank = {name: number for number, name in enumerate(context.conditions())}
    comparisons = sorted(comparisons, key=lambda rows: rank.get(whole_ear(rows).condition, -1))
    texts = [opened(subject(whole_ear(rows)), sentences.verdict(rows)) for rows in comparisons]
    return {
        "paragraphs": texts,
        "figures": [_sound_chart(context, comparisons[-1])],
        "note": f"{sentences.matching(whole_ear(comparisons[-1]))} {_FAMILY}",
    }
