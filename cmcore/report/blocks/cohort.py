"""The blocks that describe a whole cohort."""

from functools import partial
from typing import Any

import pandas as pd

from cmcore import plots
from cmcore.conventions import LEVEL
from cmcore.plots.cohort import ear_names
from cmcore.plots.style import series
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.responses import ONE_SNR, judged_rows
from cmcore.report.context import Context, NotApplicable, same
from cmcore.report.figures import figure
from cmcore.report.sentences import sentence
from cmcore.spec import cohort_blocks as blocks
from cmcore.tables.schemas import records
from cmcore.tables.wording import is_null, joined, percent, signed, snr_phrase

_MOST_BARS = 32


def p_text(p_value: float) -> str:
    return "–" if is_null(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _pairs(context: Context, name: str, needed: str) -> list[tuple[Any, pd.DataFrame]]:
    """A table's rows for each pair of conditions."""
    rows = context.table(name).dropna(subset=needed)
    if rows.empty:
        raise NotApplicable("no ear has two conditions that can be compared")
    return list(rows.groupby(["baseline", "against"]))


def _at_best_snr(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if rows.empty:
        raise NotApplicable("no trials pass the block's filter")
    best = rows["snr"].max()
    return rows[same(rows["snr"], best)], (" " + snr_phrase(best)).rstrip()


@view.register
def _effect(block: blocks.CohortEffect, context: Context) -> View:
    tests, ears = context.table("information"), context.table("cohort_changes").query("unit == 'ear'")
    conditions = f" Conditions: {joined(context.conditions())}." if context.conditions() else ""
    texts = [
        f"Patients: {tests['patient'].nunique():,}. Ears: {ear_names(tests).nunique():,}. "
        f"Trials: {tests['trials'].sum():,.0f}.{conditions}"
    ]
    for row in records(context.table("cohort_effect")):
        own = ears[(ears["baseline"] == row.baseline) & (ears["against"] == row.against)]["verdict"].value_counts()
        text = f"{row.against} against {row.baseline}: "
        if is_null(row.low):
            text += f"there is no estimate of the cohort's effect ({row.note})."
        else:
            clear = "a clear effect" if row.p_value < LEVEL else "so the cohort as a whole shows no clear effect"
            text += (
                f"the mean matched effect over {row.listeners} {row.unit}s was {signed(100 * row.difference, 1)} "
                "syllables "
                f"correct in 100 (95% interval {signed(100 * row.low, 1)} to {signed(100 * row.high, 1)}; "
                f"p {'= ' if row.p_value >= 0.001 else ''}{p_text(row.p_value)}), {clear}."
            ) + ("" if is_null(row.note) else " " + sentence(row.note))
        counts = (own.get(verdict, 0) for verdict in ("better", "worse", "no clear change"))
        by_ear = " Ear by ear: {} better, {} worse and {} with no clear change.".format(*counts)
        texts.append(text + (by_ear if own.any() else ""))
    return {"paragraphs": texts}


@view.register
def _error_curves(block: blocks.ErrorCurves, context: Context) -> View:
    rows = context.ordered(context.table("curves").dropna(subset="snr"))
    if rows["snr"].nunique() < 2:
        raise NotApplicable(ONE_SNR)
    conditions, ears = list(series(rows, "condition")), sorted(set(ear_names(rows)))
    columns = min(len(conditions), 2)
    panels = [
        partial(plots.error_curves, own, ears=ears, legend=n == columns - 1) for n, (_, own, _) in enumerate(conditions)
    ]
    return {
        "figures": [
            figure(context, panels, 62, columns=columns, titles=[name for name, _, _ in conditions], extra_right=20)
        ],
        "note": "Each ear's line is about the sounds that it had at its best SNR. "
        + (
            "A hollow point lacked some of them, and is estimated."
            if (rows["estimated"] | ~rows["common"]).any()
            else ""
        ),
    }


@view.register
def _condition_scatter(block: blocks.ConditionScatter, context: Context) -> View:
    pairs = _pairs(context, "cohort_changes", "verdict")
    return {
        "figures": [figure(context, [partial(plots.condition_scatter, rows)], 66) for _, rows in pairs],
        "note": "Each point is an ear, on the tokens and SNRs tested in both conditions. "
        "Below the line is fewer errors.",
    }


@view.register
def _audibility(block: blocks.Audibility, context: Context) -> View:
    (tokens, where), (stimuli, _) = (_at_best_snr(context.table(name)) for name in ("tokens", "stimuli"))
    rows, unit = judged_rows(tokens, stimuli)
    states = rows["audibility"].value_counts()
    return {
        "figures": [figure(context, [partial(plots.entropy_chart, context.ordered(rows))], 66)],
        "note": f"Each point is a {unit} in one ear{where}, and equal points coincide. Of {len(rows):,}, "
        f"{states.get('audible', 0):,} were audible, {states.get('inaudible', 0):,} had scattered responses or none, "
        f"and {states.get('undetermined', 0):,} were undetermined.",
    }


@view.register
def _arrows(block: blocks.Arrows, context: Context) -> View:
    figures = []
    for (baseline, against), shares in _pairs(context, "arrows", "share"):
        counts = context.table("arrow_counts")
        counts = counts[(counts["baseline"] == baseline) & (counts["against"] == against)]
        title = f"{baseline} to {against}"[:50]
        figures.append(
            figure(context, [partial(plots.chance_bars, shares)], 36, titles=[title], margins=(12, 3, 5.5, 5))
        )
        sizes = counts.groupby("by")["item"].nunique()
        kinds = [
            by for by in ("ear", "token" if sizes["token"] <= _MOST_BARS else "stimulus") if sizes[by] <= _MOST_BARS
        ]
        panels = [partial(plots.arrow_counts, counts[counts["by"] == by], legend=by == kinds[-1]) for by in kinds]
        figures += [figure(context, panels, 48, margins=(12, 3, 5.5, 14))] if panels else []
    return {
        "figures": figures,
        "note": "Token-ear pairs by the direction of the change in entropy (first arrow) and in error (second). "
        "Chance alone fills every category, so these describe the cohort and are no verdict on an ear.",
    }


@view.register
def _token_differences(block: blocks.TokenDifferences, context: Context) -> View:
    rows, where = _at_best_snr(context.table("token_errors"))
    if rows["token"].nunique() == rows["stimulus"].nunique():
        raise NotApplicable("one token for each sound")
    return {
        "figures": [
            figure(context, [partial(plots.token_differences, context.ordered(rows))], 46, margins=(12, 3, 5.5, 7))
        ],
        "note": f"Each point is one recording's mean error over ears{where}.",
    }


@view.register
def _angles(block: blocks.Angles, context: Context) -> View:
    texts = []
    for row in records(context.table("angle_tests").dropna(subset="p_value")):
        texts.append(
            f"From {row.baseline} to {row.against}, the {'mean' if row.statistic == 'mean' else 'standard deviation'} "
            f"changed by {signed(row.difference, 1)}° (95% interval {signed(row.low, 1)} to {signed(row.high, 1)}; "
            f"t = {signed(row.t, 2)} over {row.listeners} listeners, "
            f"p {'= ' if row.p_value >= 0.001 else ''}{p_text(row.p_value)})."
        )
    figures = [
        figure(
            context, [partial(plots.angle_scatter, rows, name) for name in ("mean", "sd")], 56, margins=(12, 3, 2, 9)
        )
        for _, rows in _pairs(context, "angles", "mean_baseline")
    ]
    note = "Each point is a token. The tests are over listeners."
    return {"paragraphs": texts, "figures": figures, "note": note}


@view.register
def _anova(block: blocks.Anova, context: Context) -> View:
    rows = records(context.table("anova"))
    if is_null(rows[0].effect):
        raise NotApplicable(rows[0].note)
    cells = [
        (
            row.effect.replace("snr", "SNR"),
            f"{row.df:.0f}, {row.df_error:.0f}",
            "–" if is_null(row.f) else f"{row.f:.2f}",
            p_text(row.p_value),
            p_text(row.p_corrected),
        )
        for row in rows
    ]
    note = f"On {rows[0].listeners} listeners. The corrected p allows for unequal variances (Greenhouse-Geisser)."
    return {"rows": cells, "note": note + ("" if is_null(rows[0].note) else " " + sentence(rows[0].note))}


@view.register
def _moves(block: blocks.Moves, context: Context) -> View:
    pairs = _pairs(context, "move_shares", "share")
    figures = []
    for pair, rows in pairs:
        title = " to ".join(pair)[:50]
        figures.append(figure(context, [partial(plots.chance_bars, rows)], 36, titles=[title], margins=(12, 3, 5.5, 5)))
    return {
        "figures": figures,
        "note": f"Each ear, SNR and {pairs[0][1]['unit'].iloc[0]} moves into the cluster nearest the correct answer "
        "(Best), out of it (Worst), to lower or higher entropy (Improved, Degraded), or stays (Neutral).",
    }


def hardest_items(summary: pd.DataFrame, unit: str, count: int) -> list[str]:
    return summary[summary["unit"] == unit].groupby("item")["error"].max().nlargest(count).index.tolist()


@view.register
def _token_summary(block: blocks.TokenSummary, context: Context) -> View:
    summary = context.ordered(context.table("token_summary")).sort_values("condition", kind="stable")
    tokens, unit = judged_rows(*(summary[summary["unit"] == name] for name in ("token", "stimulus")))
    rows = []
    for item in hardest_items(tokens, "token" if unit == "token" else "stimulus", block.count):
        for number, row in enumerate(records(tokens[tokens["item"] == item])):
            entropy = f"{row.entropy:.2f} " + ("" if is_null(row.entropy_trend) else row.entropy_trend)
            texts = ["" if number else item, row.condition, row.snrs, percent(row.error)]
            texts += [
                f"{row.ears_with_errors} of {row.ears}",
                row.confusions,
                entropy,
                f"{row.ears_differ} of {row.both_ears}",
            ]
            rows.append(["" if is_null(text) else text for text in texts])
    if not rows:
        raise NotApplicable("no trials pass the block's filter")
    return {
        "rows": rows,
        "unit": unit,
        "note": "Means over ears, at the SNRs that all of them share. "
        "An arrow marks a change in entropy from the baseline "
        f"with p < {LEVEL}, after allowing for all the rows. Two ears differ when their angle is over 30°, "
        "which few trials can cause by chance.",
    }
