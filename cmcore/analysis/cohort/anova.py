"""Repeated-measures ANOVA on error, over the largest complete part of the design that a greedy search finds."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from cmcore.analysis.cohort.effects import listener_columns
from cmcore.analysis.grouping import first_rows, ids_by, totals
from cmcore.analysis.obstacles import uncompared_groups
from cmcore.analysis.scores import first_sitting
from cmcore.analysis.study import Study, cohort_table
from cmcore.errors import listed
from cmcore.tables.schemas import conform, from_records
from cmcore.tables.wording import snr_tick

_FACTORS = ["condition", "snr", "stimulus"]
# How readily a level of each axis is given up: ears, conditions, SNRs, stimuli.
_READINESS = (0.4, 0.1, 1, 1)


@cohort_table
def anova(study: Study) -> pd.DataFrame:
    cells = totals(first_sitting(study.rows), ["patient", "ear", *_FACTORS], ("count", "correct"))
    axes = [ids_by(cells, columns) for columns in (["patient", "ear"], *([name] for name in _FACTORS))]
    errors = np.full([axis.max() + 1 for axis in axes], np.nan)
    errors[tuple(axes)] = 1 - cells["correct"] / cells["count"]
    kept = _complete_part(np.isfinite(errors))

    firsts = [study.decode(cells.iloc[first_rows(axis)]) for axis in axes]
    names = {
        "ears": (firsts[0]["patient"].fillna("") + " " + firsts[0]["ear"].fillna("")).str.strip().to_numpy(),
        "conditions": firsts[1]["condition"].fillna("not given").to_numpy(),
        "SNRs": firsts[2]["snr"].map(snr_tick).to_numpy(),
        "stimuli": study.labels[firsts[3]["stimulus"]],
    }
    lost = [
        f"{kind} {listed(np.delete(labels, own))}"
        for (kind, labels), own in zip(names.items(), kept)
        if len(own) < len(labels)
    ]
    note = f"the design is not complete, so this leaves out {'; '.join(lost)}" if lost else None

    if uncompared_groups(study) and len(kept[1]) == 1:
        note = "the conditions are separate groups of people, which a repeated-measures ANOVA cannot compare"
        return conform(from_records([{"listeners": 0, "note": note}], "anova"), "anova")

    complete = errors[np.ix_(*kept)]
    listener = ids_by(cells.iloc[first_rows(axes[0])[kept[0]]], listener_columns(study))
    means = np.stack([complete[listener == number].mean(0) for number in range(listener.max() + 1)])
    records = repeated_measures(means, _FACTORS) if len(means) > 1 else []
    if not records:
        records, note = [{}], "an ANOVA needs at least two listeners with the same conditions, SNRs and stimuli"
    return conform(from_records(records, "anova").assign(listeners=len(means), note=note), "anova")


def _complete_part(present: np.ndarray) -> list[np.ndarray]:
    """The levels to keep on each axis. The emptiest level goes, until no cell is missing."""
    conditions = present.any((2, 3)).sum(1)
    kept = [np.flatnonzero(conditions >= min(2, conditions.max())), *map(np.arange, present.shape[1:])]
    while not (part := present[np.ix_(*kept)]).all():
        missing = [1 - part.mean(tuple(other for other in range(4) if other != axis)) for axis in range(4)]
        merit = [
            (len(shares) > 1) * shares.max() * (1 if shares.max() == 1 else ready)
            for shares, ready in zip(missing, _READINESS)
        ]
        axis = int(np.argmax(merit))
        kept[axis] = np.delete(kept[axis], missing[axis].argmax())
    for axis in range(4):  # a level that went early may be complete in what is left
        trial = [np.arange(present.shape[axis]) if other == axis else kept[other] for other in range(4)]
        kept[axis] = np.flatnonzero(present[np.ix_(*trial)].all(tuple(other for other in range(4) if other != axis)))
    return kept


def repeated_measures(values: np.ndarray, factors: list[str]) -> list[dict[str, Any]]:
    """Each effect against its interaction with listeners, who are the first axis of a complete array."""
    records, listeners = [], len(values)
    varied = [axis for axis in range(1, values.ndim) if values.shape[axis] > 1]
    for axes in itertools.chain.from_iterable(itertools.combinations(varied, n + 1) for n in range(len(varied))):
        effect = values.mean(tuple(axis for axis in range(1, values.ndim) if axis not in axes), keepdims=True)
        for axis in axes:
            effect = effect - effect.mean(axis, keepdims=True)
        effect = effect.reshape(listeners, -1)
        residual, freedom = effect - effect.mean(0), math.prod(values.shape[axis] - 1 for axis in axes)
        record = {
            "effect": " × ".join(factors[axis - 1] for axis in axes),
            "df": freedom,
            "df_error": freedom * (listeners - 1),
        }
        if (error := (residual**2).sum()) > 1e-20:
            f = listeners * (effect.mean(0) ** 2).sum() * (listeners - 1) / error
            # Greenhouse and Geisser's correction, since errors are far from equally variable.
            epsilon = min(1, error**2 / (freedom * (np.linalg.svd(residual, compute_uv=False) ** 4).sum()))
            plain, corrected = (fdtrc(scale * freedom, scale * freedom * (listeners - 1), f) for scale in (1, epsilon))
            record |= {"f": f, "p_value": plain, "epsilon": epsilon, "p_corrected": corrected}
        records.append(record)
    return records
