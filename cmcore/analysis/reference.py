"""The `reference` table: which sounds an ear finds harder than other people do, at the same SNRs."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from cmcore.analysis.comparisons import comparison_table, held_keys
from cmcore.analysis.grouping import totals
from cmcore.analysis.scores import first_sitting
from cmcore.analysis.study import Study, patient_table
from cmcore.conventions import LEVEL
from cmcore.errors import InputError, option
from cmcore.sounds.alphabets import sounds_of
from cmcore.sounds.spelling import split_frame
from cmcore.tables.schemas import as_plain_text, from_records
from cmcore.tables.wording import snr_tick

FEWEST_PEOPLE = 5
_TOO_FEW = f"fewer than {FEWEST_PEOPLE} other people in the reference group heard these sounds at the same SNR"


@patient_table
def reference(study: Study) -> pd.DataFrame:
    if study.settings.reference is None:
        raise InputError(f"The reference table needs the trials of a reference group: give {option('reference')}.")
    if "patient" not in study.by:
        raise InputError(f"The reference table is for one patient at a time, so {option('by')} must include patient.")
    group, held, records = _Group(study.settings.reference), held_keys(study), []
    rows = first_sitting(study.rows)
    rows = rows[["stimulus", "snr", "count", "correct"]].join(study.codes[held])
    rows["counted"] = ~study.trials["proportional"]
    cells = totals(rows, [*held, "stimulus", "snr"], ("count", "correct", "counted"))
    for _, own in cells.groupby(held):
        keys = {name: int(own[name].iloc[0]) for name in held}
        names = _sound_names(study.labels[own["stimulus"].unique()])
        patient, condition = (study.value(name, keys.get(name, -1)) for name in ("patient", "condition"))
        found = []
        for _, trials in own.groupby("stimulus"):
            stimulus = trials["stimulus"].iloc[0]
            others = group.errors(names[study.labels[stimulus]], patient, condition)
            snrs = [study.value("snr", code) for code in trials["snr"]]
            if record := _against_others(trials, np.array(snrs, float), others):
                found.append({"stimulus": study.labels[stimulus], **record})
        records += [keys | record for record in _with_holm(found) or [{"harder": False, "note": _TOO_FEW}]]
    return comparison_table(study, from_records(records, "reference", held), "reference")


def _sound_names(labels: Collection[str]) -> dict[str, str]:
    """A name for each stimulus that does not depend on its notation: its sound in its frame, or else itself."""
    sounds = sounds_of(frozenset(labels))
    framed = len(set(sounds.values())) < len(sounds)  # the frame matters where it varies
    return {text: f"/{sounds[text]}{split_frame(text)[1] * framed}" if text in sounds else text for text in labels}


class _Group:
    """Each person's error for each sound and SNR, with ears and visits pooled."""

    def __init__(self, trials: pd.DataFrame) -> None:
        trials = as_plain_text(trials[trials["sitting"].isna() | (trials["sitting"] == "1")])
        trials = trials.assign(wrong=trials["count"] * (trials["stimulus"] != trials["response"]))
        by = ["patient", "condition", "stimulus", "snr"]
        cells = trials.groupby(by, dropna=False)[["wrong", "count"]].sum().reset_index()
        names = {patient: _sound_names(own.unique()) for patient, own in cells.groupby("patient")["stimulus"]}
        cells = cells[cells["patient"].notna()]
        cells["sound"] = [names[patient][text] for patient, text in zip(cells["patient"], cells["stimulus"])]
        self.cells = dict(iter(cells.assign(condition=cells["condition"].str.casefold()).groupby("sound")))
        self.tables: dict[tuple[str, str | None], pd.DataFrame] = {}

    def errors(self, sound: str, patient: str | None, condition: str | None) -> pd.DataFrame:
        """Other people by SNRs: in the same condition if enough of them have it, or else in any."""
        if sound not in self.cells:
            return pd.DataFrame()
        for wanted in (condition and condition.casefold(), None):
            if (sound, wanted) not in self.tables:
                cells = self.cells[sound]
                own = cells if wanted is None else cells[cells["condition"] == wanted]
                sums = own.groupby(["patient", "snr"], dropna=False)[["wrong", "count"]].sum()
                self.tables[sound, wanted] = (sums["wrong"] / sums["count"]).unstack()
            others = self.tables[sound, wanted].drop(index=patient, errors="ignore")
            if len(others) >= FEWEST_PEOPLE:
                break
        return others


def _against_others(trials: pd.DataFrame, snrs: np.ndarray, others: pd.DataFrame) -> dict[str, Any] | None:
    from scipy.special import stdtr

    table = others.reindex(columns=snrs).to_numpy(float)
    used = np.ones(len(snrs), bool)
    # The rarest SNRs are given up until enough people have all the rest.
    for rarest in np.argsort(np.isfinite(table).sum(0), kind="stable"):
        if (complete := np.isfinite(table[:, used]).all(1)).sum() >= FEWEST_PEOPLE:
            break
        used[rarest] = False
    else:
        return None
    people, counts = table[complete][:, used].mean(1), trials["count"].to_numpy()[used]
    error = float(np.clip(1 - (trials["correct"].to_numpy()[used] / counts).mean(), 0, 1))
    # One person against a small group (Crawford & Howell 1998), on the arcsine scale. The ear's own sampling
    # variance is added, so that a few trials cannot look unusual beside a group that was tested at length.
    angles = np.arcsin(np.sqrt(people))
    variance = angles.var(ddof=1) * (1 + 1 / len(people)) + (1 / counts).sum() / (4 * used.sum() ** 2)
    t = (np.arcsin(np.sqrt(error)) - angles.mean()) / np.sqrt(variance)
    return {
        "snrs": ", ".join(snr_tick(snr) for snr in snrs[used] if not np.isnan(snr)) or None,
        "error": error,
        "reference_error": people.mean(),
        "reference_sd": people.std(ddof=1),
        "excess": error - people.mean(),
        "people": len(people),
        "p_value": stdtr(len(people) - 1, -t) if trials["counted"].all() else np.nan,
    }


def _with_holm(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Adjusts the p-values of one ear's sounds as a family."""
    from statsmodels.stats.multitest import multipletests  # it is slow to load

    p_values = np.array([record["p_value"] for record in records], float)
    tested = ~np.isnan(p_values)
    if tested.any():
        p_values[tested] = multipletests(p_values[tested], method="holm")[1]
    return [
        record | {"p_value": p_value, "harder": bool(p_value < LEVEL and record["excess"] > 0)}
        for record, p_value in zip(records, p_values)
    ]
