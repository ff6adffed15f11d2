"""Responses and IT on the matched strata of each comparison: `paired_confusions` and `information_changes`."""

import numpy as np
import pandas as pd

from cmcore.analysis.comparisons import (
    Matched,
    chosen_comparison,
    common_baseline,
    comparison_table,
    comparisons,
    held_keys,
    stratify,
)
from cmcore.analysis.drift import OF_IT
from cmcore.analysis.features import feature_transfer
from cmcore.analysis.grouping import sum_within, totals
from cmcore.analysis.information import transfer, with_notes
from cmcore.analysis.obstacles import is_adaptive, obstacle
from cmcore.analysis.people import t_quantile
from cmcore.analysis.scores import uneven_trials
from cmcore.analysis.study import Study, patient_table
from cmcore.analysis.verdicts import over_people
from cmcore.conventions import Z
from cmcore.messages import tr
from cmcore.tables.schemas import from_records

_THINNINGS = 8


@patient_table
def paired_confusions(study: Study) -> pd.DataFrame:
    parts = [pd.DataFrame(columns=held_keys(study))]
    for comparison in comparisons(study, chosen_comparison(study)):
        matched = stratify(study, comparison).shared()
        if len(matched.stratum):
            before, after = matched.counts / matched.sizes
            runs = pd.DataFrame(matched.runs).assign(share_baseline=before, share_against=after)
            cells = totals(runs, ["stimulus", "response"], ("share_baseline", "share_against"))
            for name in ("share_baseline", "share_against"):
                cells[name] = (cells[name] / sum_within(cells["stimulus"], cells[name])).clip(0, 1)
            labels = {role: study.labels[cells[role]] for role in ("stimulus", "response")}
            parts.append(cells.assign(**labels, **comparison.names(study)))
    return comparison_table(study, pd.concat(parts[1:] or parts), "paired_confusions")


def deal(random: np.random.Generator, counts: np.ndarray, stratum: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How many of each run's trials are among `places` drawn at random from its stratum. Strata are sorted."""
    run = np.repeat(np.arange(len(counts)), counts.astype(int))
    shuffled = run[np.argsort(stratum[run] + random.random(len(run)))]
    position = np.arange(len(run)) - np.searchsorted(stratum[run], stratum[run])
    return np.bincount(shuffled, position < places[shuffled], len(counts))


@patient_table
def information_changes(study: Study) -> pd.DataFrame:
    if not study.pools_people:
        return comparison_table(study, _information_changes(study, None), "information_changes")
    each, compared = study.person_by_person, study.settings.compare
    rows = _information_changes(each, common_baseline(each) if compared in (None, "condition") else None)
    if rows.empty:
        return comparison_table(study, rows, "information_changes")
    by = [*(name for name in held_keys(study) if name != "level"), "compared", "baseline", "against", "feature"]
    averaged = "it_baseline", "it_against", "difference", "trials", "no_response_share"
    frame = over_people(rows.assign(error=(rows["high"] - rows["low"]) / (2 * Z)), by, averaged)
    reach = frame["error"] * t_quantile(frame["freedom"].to_numpy())
    frame = frame.assign(low=(frame["difference"] - reach).clip(-1), high=(frame["difference"] + reach).clip(upper=1))
    return comparison_table(study, frame.assign(level=-1, baseline_date=None, against_date=None), "information_changes")


def _information_changes(study: Study, baseline: int | None) -> pd.DataFrame:
    """Both sides are thinned to the same trials in every stratum, so that their designs and biases are alike."""
    names, refused, parts = [], [], []
    for number, comparison in enumerate(comparisons(study, chosen_comparison(study), baseline)):
        everything = stratify(study, comparison)
        matched = everything.shared()
        names.append(comparison.names(study))
        if reason := obstacle(study, everything, comparison) or (
            uneven_trials(study) if is_adaptive(everything) else None
        ):
            refused.append({"comparison": number, "feature": "all", "note": reason})
        else:
            first = matched.where(matched.runs["sitting"] == matched.runs["sitting"].min())
            parts.append(_thinned(first, np.random.default_rng(comparison.digest(study))).assign(comparison=number))
    frames = (
        [from_records(refused, "information_changes", ["comparison"]).drop(columns=list(names[0]), errors="ignore")]
        if refused
        else []
    ) + ([_differences(study, pd.concat(parts))] if parts else [])
    if not frames:
        return pd.DataFrame(columns=held_keys(study))
    return (
        pd.concat(frames)
        .sort_values("comparison", kind="stable")
        .join(pd.DataFrame(names), on="comparison")
        .reset_index(drop=True)
    )


def _thinned(matched: Matched, random: np.random.Generator) -> pd.DataFrame:
    sizes = matched.sizes
    draws = range(1 if (sizes[0] == sizes[1]).all() else _THINNINGS)
    runs = pd.DataFrame(matched.runs)[["stimulus", "response"]]
    cells = pd.concat(
        runs.assign(side=side, draw=draw, count=deal(random, counts, matched.stratum, sizes.min(0)))
        for side, counts in enumerate(matched.counts)
        for draw in draws
    )
    cells = totals(cells[cells["count"] > 0], ["side", "draw", "stimulus", "response"])
    # A side's feature classes are those of its own test. The first key that it has stands for it.
    keys = [
        matched.runs["key"][(counts > 0) & ((matched.counts[0] == 0) | (side == 0))]
        for side, counts in enumerate(matched.counts)
    ]
    return cells.assign(key=np.array([(own if len(own) else keys[0])[0] for own in keys])[cells["side"]])


def _differences(study: Study, cells: pd.DataFrame) -> pd.DataFrame:
    by, cells = ["key", "comparison", "side", "draw"], cells.reset_index(drop=True)
    whole = transfer(cells, by, study.settings.device)
    silent = totals(cells.assign(count=cells["count"] * (cells["response"] == study.silence)), by)["count"]
    whole = whole.assign(feature="all", no_response_share=silent / whole["it_trials"])
    whole = with_notes(whole, np.zeros(len(whole), bool), tr("IT needs at least two different stimuli"))
    measures = pd.concat([whole, feature_transfer(study, cells, by)], ignore_index=True)
    measures.loc[measures["note"].notna(), ["it", "it_low", "it_high"]] = np.nan

    numbers = ["it", "it_low", "it_high", "it_trials", "no_response_share"]
    sides = measures.groupby(["side", "comparison", "feature"], sort=False).agg(
        dict.fromkeys(numbers, "mean") | {"note": "first"}
    )
    before, after = sides.loc[0], sides.loc[1].reindex(sides.loc[0].index)
    difference = after["it"] - before["it"]
    # The two intervals are combined side by side (MOVER, Zou & Donner 2008), and then with drift.
    below = np.hypot(after["it"] - after["it_low"], before["it_high"] - before["it"])
    above = np.hypot(after["it_high"] - after["it"], before["it"] - before["it_low"])
    below, above = np.hypot(below, Z * OF_IT), np.hypot(above, Z * OF_IT)
    return pd.DataFrame(
        {
            "it_baseline": before["it"],
            "it_against": after["it"],
            "difference": difference,
            "low": (difference - below).clip(-1, 1),
            "high": (difference + above).clip(-1, 1),
            "trials": before["it_trials"],
            "no_response_share": np.maximum(before["no_response_share"], after["no_response_share"]),
            "note": before["note"].fillna(after["note"]),
        }
    ).reset_index()
