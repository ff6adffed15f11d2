"""Comparisons: of conditions, of ears, of visits, and with a reference group."""

from functools import partial
from typing import Any

import pandas as pd

from cmcore import plots
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.features import feature_names
from cmcore.report.context import ALL_EARS, Context, NotApplicable, by_ear, latest, records, same
from cmcore.report.figures import figure
from cmcore.report.sentences import opened, subject, whole_ear
from cmcore.spec.blocks import Ears, EntropyChange, History, MatchedChange, PairedConfusions, Reference, StimulusChanges
from cmcore.tables.wording import ear_name, is_null, joined, percent, signed, snr_phrase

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


def _title(context: Context, row: Any) -> str:
    before, after = (side.split(" ", 1)[1] for side in sentences.sides(row))
    opening = subject(row, ear=context.ear == ALL_EARS)
    return f"{opening}{': ' * bool(opening)}{after} minus {before}"


def _counterpart(context: Context, name: str, row: Any) -> pd.DataFrame:
    return context.rows(name, row, list(_SIDES))


def _points(row: Any) -> str:
    return signed(100 * row.difference) + (
        "" if is_null(row.low) else f" ({signed(100 * row.low)} to {signed(100 * row.high)})"
    )


def _sound_chart(context: Context, comparison: pd.DataFrame) -> Any:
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
        measures = _counterpart(context, "information_changes", row).dropna(subset="difference")
        wanted = ["all", *feature_names([name for name in measures["feature"] if name != "all"], None)[:4]]
        own = [measure for measure in records(measures) if measure.feature in wanted]
        columns = [("Score", percent(row.score_baseline), percent(row.score_against), _points(row))]
        columns += [
            (
                "IT" if it.feature == "all" else f"{it.feature} IT",
                percent(it.it_baseline),
                percent(it.it_against),
                _points(it),
            )
            for it in own
        ]
        notes = [sentences.matching(row)]
        if not is_null(row.note):
            notes.append(sentences.sentence(f"there is no verdict, because {row.note}"))
        elif row.angle_exceeds_chance and row.compared != "date":
            notes.append(f"The pattern of answers differs by more than chance (angle {row.angle_degrees:.0f}°).")
        if any(it.no_response_share > 0.2 for it in own):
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
        f" In one sound, a change of {100 * missed.min():.0f} to {100 * missed.max():.0f} in 100 could have been missed."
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
        "note": "Each line is a sound. Left is fewer errors, and down is more consistent answers. Short lines arise by chance.",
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


@view.register
def _history(block: History, context: Context) -> View:
    if not context.has("history"):
        raise NotApplicable("one visit")
    figures, notes = [], []
    for ear, rows in by_ear(context.table("history")):
        measured = rows.dropna(subset="value")["measure"].unique().tolist()
        features = feature_names(
            [name for name in rows["measure"].unique() if name not in ("score", "it")], block.features
        )
        title = [ear_name(ear) * (ear != context.ear), *[""] * len(measured)]
        for names, height in ((["score", "it"], 36), (features, 32)):
            if names := [name for name in names if name in measured]:
                panels = [partial(plots.history, context.ordered(rows), name, legend=name == "score") for name in names]
                figures.append(
                    figure(
                        context,
                        panels,
                        height,
                        columns=min(len(names), 3),
                        titles=title,
                        margins=(12, 4, 5.5 if height > 32 else 2, 8),
                    )
                )
                title = [""] * len(title)
        common = rows[rows["common"]]
        where = joined([snr_phrase(snr) for snr in common["snr"].dropna().unique()])
        notes.append(
            f"Joined visits are measured on the sounds that they share{', ' * bool(where)}{where}. Bars are 95% intervals."
        )
        notes += ["A hollow point had other sounds or another SNR, and cannot be compared."] * (
            not rows["common"].all()
        )
    # The findings already give these sentences, where a report has them.
    repeated = any(other.kind == "findings" for other in context.job.layout.spec.blocks())
    visits, texts = context.comparisons("visit_changes"), []
    for comparison in visits:
        row = whole_ear(comparison)
        role = sentences.visit_role(row, visits, context.job.layout.baseline)
        texts += [opened(subject(row), sentences.verdict(comparison, role))] * (not repeated)
        if row.trials_used and row.trials_left_out:
            notes.append(f"Against {role}, {row.trials_left_out:,.0f} trials with no counterpart were left out.")
    return {"paragraphs": texts, "figures": figures, "note": " ".join(dict.fromkeys(notes))}


@view.register
def _reference(block: Reference, context: Context) -> View:
    if not context.has("reference"):
        raise NotApplicable("no reference group was given")
    table, figures, texts = latest(context.table("reference")), [], []
    if table["error"].isna().all():
        raise NotApplicable(table["note"].iloc[0])
    for _, own in by_ear(table.dropna(subset="error")):
        for condition in (*context.conditions(), None):
            rows = own[same(own["condition"], condition)].nlargest(_MOST_SOUNDS, "excess")
            if len(rows):
                label, harder = context.label(records(rows)[0], snr=False), records(rows[rows["harder"]])
                found = joined(
                    [
                        f"{row.stimulus} ({percent(row.error)} errors, against {percent(row.reference_error)})"
                        for row in harder
                    ]
                )
                texts.append(
                    opened(
                        label,
                        f"clearly harder than for the group: {found}."
                        if found
                        else "no sound was clearly harder than for the group.",
                    )
                )
                figures.append(
                    figure(
                        context,
                        [partial(plots.reference_errors, rows)],
                        36,
                        titles=[label[:30]],
                        margins=(12, 3, 5.5, 7),
                    )
                )
    people = sorted({int(table["people"].min()), int(table["people"].max())})
    note = f"The group is {' to '.join(map(str, people))} other people. Each sound is compared at the SNRs that this ear and they share."
    return {"paragraphs": texts, "figures": figures, "note": note}
