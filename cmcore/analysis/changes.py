"""Did the change help? The tables `changes`, `visit_changes` and `ear_changes`."""

from collections import Counter
from statistics import NormalDist
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cmcore import limits
from cmcore.analysis.comparisons import (
    Comparison,
    Matched,
    chosen_comparison,
    comparison_table,
    comparisons,
    held_keys,
    stratify,
)
from cmcore.analysis.grouping import first_rows, group_ids
from cmcore.analysis.information import NO_COUNTS
from cmcore.analysis.matrices import host_device, padded, random_key
from cmcore.analysis.scores import ADAPTIVE, looks_adaptive
from cmcore.analysis.study import Study, cached, patient_table
from cmcore.analysis.traces import kept
from cmcore.conventions import LEVEL, Z_POWER, Z
from cmcore.core.change import ARROWS, Design, matched_change
from cmcore.tables.schemas import load_schema
from cmcore.tables.wording import snr_tick

NOTHING_SHARED = "the two share no token at any SNR"
# How a patient's 5% is divided, over visits, between the whole ear and its stimuli.
_VISIT_SHARES = {"ear": 0.8, "stimulus": 0.2}


@jax.jit(static_argnames="stimuli")
@kept
def _matched_change(words: jax.Array, design: dict[str, jax.Array], *, stimuli: int) -> list[dict[str, jax.Array]]:
    return [vars(change) for change in matched_change(random_key(words), Design(**design), stimuli)]


@patient_table
def changes(study: Study) -> pd.DataFrame:
    if chosen_comparison(study) == "visits":
        return visit_changes(study)
    return comparison_table(study, with_verdicts(tested(study, study.settings.compare, None)), "changes")


@patient_table
def ear_changes(study: Study) -> pd.DataFrame:
    return comparison_table(study, with_verdicts(tested(study, "ear", None)), "changes")


@patient_table
def visit_changes(study: Study) -> pd.DataFrame:
    """All of a patient's comparisons together have a 5% chance of any false verdict (weighted Bonferroni)."""
    frame = tested(study, "visits", None).query("unit != 'token'")
    patient = frame["patient"] if "patient" in frame else frame["unit"].isna()
    tests = ((frame["unit"] == "ear") & frame["p_value"].notna()).groupby(patient).transform("sum").clip(1)
    return comparison_table(study, with_verdicts(frame, tests / frame["unit"].map(_VISIT_SHARES)), "changes")


def with_verdicts(frame: pd.DataFrame, multiple: Any = 1) -> pd.DataFrame:
    """Adds verdicts, with p-values multiplied by a share of the error rate, and the change they could miss."""
    if frame.empty:
        return frame
    p_value = (frame["p_value"] * multiple).clip(upper=1)
    direction = np.where(frame["difference"] > 0, "better", "worse")
    verdict = pd.Series(np.where(p_value < LEVEL, direction, "no clear change"), frame.index).where(p_value.notna())
    # A change this large is found four times in five.
    tails = (LEVEL / 2 / (frame["family"] * multiple)).astype(float)
    z = tails.map({tail: Z_POWER - NormalDist().inv_cdf(tail) for tail in tails.dropna().unique()})
    return frame.assign(p_value=p_value, verdict=verdict, detectable=(z * frame["reach"] / Z).clip(upper=1))


@cached
def tested(study: Study, compared: str | None, baseline: int | None) -> pd.DataFrame:
    """The rows of every comparison, before verdicts, with keys still in codes."""
    parts = []
    for comparison in comparisons(study, compared, baseline):
        columns = _compare(study, comparison)
        length = len(columns["unit"])
        names = {
            name: np.full(length, value, type(value) if type(value) is int else object)
            for name, value in comparison.names(study).items()
        }
        parts.append(names | columns)
    needed = [*held_keys(study), "baseline", "against", "unit", "item", "difference", "p_value", "family", "reach"]
    refused = all(len(part["unit"]) == 1 for part in parts)  # then no part has the columns of numbers
    needed += [name for name, rule in load_schema("changes").columns.items() if rule.required and refused]
    order = dict.fromkeys([*needed, "note", *(name for part in parts for name in part)])
    if not parts:
        return pd.DataFrame(columns=list(order))
    return pd.DataFrame(
        {name: np.concatenate([part.get(name, np.full(len(part["unit"]), np.nan)) for part in parts]) for name in order}
    )


def obstacle(study: Study, matched: Matched, comparison: Comparison) -> str | None:
    """Why the shared strata of a comparison cannot be tested at all, if so."""
    if not len(matched.stratum):
        return NOTHING_SHARED
    if any(study.trials["proportional"].to_numpy()[rows].any() for rows in comparison.rows):
        return NO_COUNTS
    if matched.counts.sum() > limits.COMPARED_TRIALS:
        return f"the limit for one comparison is {limits.COMPARED_TRIALS:,} trials"
    return None


def is_adaptive(matched: Matched) -> bool:
    """Whether either side, or both together, gave more trials where there were more errors."""
    first, runs = first_rows(matched.stratum), matched.runs
    block = group_ids((runs[name][first] for name in ("snr", "patient", "ear") if name in runs), len(first))
    right = runs["stimulus"] == runs["response"]
    trials, correct = (
        np.stack([np.bincount(matched.stratum, side * w) for side in matched.counts]) for w in (1, right)
    )
    sittings = np.array([len(set(runs["sitting"][side > 0].tolist())) for side in matched.counts])
    # A side with its sittings marked is safe. Strata that a side lacks say nothing about it.
    side, stratum = np.nonzero((trials > 0) & (sittings == 1)[:, None])
    arguments = block[stratum] * 2 + side, trials[side, stratum], correct[side, stratum]
    return bool(len(side)) and any(looks_adaptive(group, *arguments).any() for group in (side, 0 * side))


def snr_list(study: Study, codes: ArrayLike) -> str | None:
    return ", ".join(snr_tick(study.value("snr", code)) for code in np.unique(codes) if code >= 0) or None


def _compare(study: Study, comparison: Comparison) -> dict[str, np.ndarray]:
    everything = stratify(study, comparison)
    matched = everything.shared()
    if reason := obstacle(study, matched, comparison):
        left_out = np.nan if reason == NO_COUNTS else everything.counts.sum()
        texts = {"unit": np.array(["ear"], object), "note": np.array([reason], object)}
        return texts | {"trials_used": np.zeros(1), "trials_left_out": np.array([left_out])}

    tokens, stimuli = np.unique(matched.runs["token"]), np.unique(matched.runs["stimulus"])
    # Dealing trials is a long chain of small steps, which suits a CPU.
    with jax.default_device(host_device()):
        design = vars(_design(study, matched, tokens, stimuli))
        results = jax.device_get(_matched_change(comparison.digest(study), design, stimuli=padded(len(stimuli), 32, 4)))

    repeats = Counter(study.token_names[tokens])
    token_stimuli = study.labels[study.token_stimulus[tokens]]
    token_names = [
        name if repeats[name] == 1 else f"{name} {own}" for name, own in zip(study.token_names[tokens], token_stimuli)
    ]
    families = (
        ("ear", np.zeros(1, int), [None], [None]),
        ("stimulus", stimuli, study.labels[stimuli], study.labels[stimuli]),
        ("token", tokens, token_names, token_stimuli),
    )
    parts = []
    for result, (unit, codes, items, own) in zip(results, families):
        used, tried = (_sum_by(side, unit, codes, side.counts.sum(0)) for side in (matched, everything))
        opens = np.diff(matched.stratum, prepend=-1)
        parts.append(
            _statistics({name: part[: len(codes)] for name, part in result.items()})
            | {
                "unit": np.full(len(codes), unit, object),
                "item": np.array(items, object),
                "stimulus": np.array(own, object),
            }
            | {"strata": _sum_by(matched, unit, codes, opens), "trials_used": used, "trials_left_out": tried - used}
        )
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    length = len(columns["unit"])
    columns["snrs"] = np.full(length, None, object)
    columns["snrs"][0] = snr_list(study, matched.runs["snr"])
    if is_adaptive(everything):
        for name in ("p_value", "low", "high", "reach", "angle_p_value", "angle_exceeds_chance"):
            columns[name] = np.full(length, np.nan)
        columns["note"] = np.full(length, ADAPTIVE, object)
    return columns


def _sum_by(matched: Matched, unit: str, codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.array([values.sum()], float) if unit == "ear" else np.bincount(matched.runs[unit], values)[codes]


def _design(study: Study, matched: Matched, tokens: np.ndarray, stimuli: np.ndarray) -> Design:
    runs = matched.runs
    cell = group_ids((runs["token"], runs["response"]), len(matched.stratum))
    first = first_rows(cell)
    merged = group_ids((runs["stimulus"][first], runs["response"][first]), len(first))
    run_room, cell_room = padded(len(cell) + 1, 4096, 4), padded(len(first), 192, 2)

    def fill(values: np.ndarray, room: int, dtype: type, spare: int = 0) -> np.ndarray:
        return np.concatenate([values, np.full(room - len(values), spare)]).astype(dtype)

    return Design(
        *jax.device_put(
            (
                fill(matched.counts[0], run_room, np.float32),
                fill(matched.counts[1], run_room, np.float32),
                fill(matched.stratum, run_room, np.int32, run_room - 1),
                fill(cell, run_room, np.int32),
                fill(np.searchsorted(tokens, runs["token"][first]), cell_room, np.int32),
                fill(first_rows(merged)[merged], cell_room, np.int32),
                fill((runs["stimulus"] == runs["response"])[first], cell_room, np.bool_),
                fill(np.searchsorted(stimuli, study.token_stimulus[tokens]), padded(len(tokens), 32, 3), np.int32),
            )
        )
    )


def _statistics(change: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Columns from the fields of a `Change`."""
    before, after, error, trials, first, second, p_value, angle, angle_p_value = (
        change[name].astype(float)
        for name in (
            *("score_baseline", "score_against", "standard_error", "effective_trials"),
            *("entropy_baseline", "entropy_against", "p_value", "angle", "angle_p_value"),
        )
    )
    difference = (after - before).round(6) + 0.0
    # With no errors, or nothing but errors, the variance is 0. The interval is then as wide as for 0 in n trials.
    reach = np.maximum(Z * error, 1 - (LEVEL / 2) ** (1 / trials))
    return {
        "difference": difference,
        "low": (difference - reach).clip(-1, 1),
        "high": (difference + reach).clip(-1, 1),
        "reach": reach,
        "family": np.full(len(reach), len(reach)),
        "p_value": p_value.round(6),
        "score_baseline": before.round(6),
        "score_against": after.round(6),
        "entropy_baseline": first,
        "entropy_against": second,
        "entropy_change": (second - first).round(6) + 0.0,
        "angle_degrees": np.degrees(angle).clip(0, 90),
        "angle_p_value": angle_p_value.round(6),
        "angle_exceeds_chance": (angle_p_value.round(6) < LEVEL) * 1.0,
        "arrow": np.array(ARROWS, object)[change["arrow"]],
    } | {f"chance {arrow}": change["arrow_chance"][:, number] for number, arrow in enumerate(ARROWS)}
