"""The `curves` and `history` tables, whose points are made alike before they are set side by side."""

import numpy as np
import pandas as pd

from cmcore.analysis.features import feature_transfer
from cmcore.analysis.grouping import common_members, split_rows, totals
from cmcore.analysis.information import cell_counts, key_measures, measure_keys
from cmcore.analysis.scores import first_sitting
from cmcore.analysis.study import Study, cached, patient_table
from cmcore.conventions import MUCH_SILENCE


@cached
def _stimulus_sets(study: Study) -> list[set[int]]:
    cells = cell_counts(study)
    stimuli = cells["stimulus"].to_numpy()
    return [set(stimuli[rows].tolist()) for rows in split_rows(cells["key"].to_numpy())]


def _on_common_stimuli(study: Study, families: list[np.ndarray]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measures of some families of keys, and the rows they rest on. A key set aside keeps all its stimuli."""
    sets, common = _stimulus_sets(study), np.zeros(len(study.keys), bool)
    dropped: list[int] = []
    for keys in families:
        shared, common[keys] = common_members([sets[key] for key in keys])
        dropped += [key * len(study.labels) + other for key in keys[common[keys]] for other in sets[key] - shared]
    rows, frame = study.rows, key_measures(study)
    if dropped:
        rows = rows[~np.isin(rows["key"].to_numpy(np.int64) * len(study.labels) + rows["stimulus"], dropped)]
        trimmed = np.unique(np.array(dropped) // len(study.labels))
        again = measure_keys(study, rows[rows["key"].isin(trimmed)])
        frame = pd.concat([frame[~frame["key"].isin(trimmed)], again]).sort_values("key")
    return frame.assign(common=common[frame["key"]]), rows


@patient_table
def curves(study: Study) -> pd.DataFrame:
    return study.table(_on_common_stimuli(study, split_rows(study.family("snr", "condition")))[0], "curves")


@patient_table
def history(study: Study) -> pd.DataFrame:
    keys = study.keys.reindex(columns=["date", "snr"], fill_value=-1)
    families, others = [], []
    for members in split_rows(study.family("date", "snr")):
        visits = keys.iloc[members].query("date >= 0")
        if visits["date"].nunique() > 1:
            # The SNR that most visits have, of those that the latest has. Among equals, the best.
            latest = visits.loc[visits["date"] == visits["date"].max(), "snr"]
            chosen = max(latest, key=lambda snr: ((visits["snr"] == snr).sum(), snr))
            alike = visits[visits["snr"] == chosen].sort_values("date")
            families.append(alike.index.to_numpy())
            others += visits[~visits["date"].isin(alike["date"])].groupby("date")["snr"].idxmax().tolist()
    if not families:
        return study.table(pd.DataFrame({"key": []}), "history")
    shown = np.concatenate([*families, np.array(others, int)])
    frame, rows = _on_common_stimuli(study, families)
    frame = frame[frame["key"].isin(shown)]

    cells = totals(first_sitting(rows[rows["key"].isin(shown)]), ["key", "stimulus", "response"])
    features = feature_transfer(study, cells, ["key"])
    silent = features["no_response_share"] > MUCH_SILENCE
    bounds = ["it", "it_low", "it_high"]
    features.loc[silent, bounds] = features.loc[
        silent, ["it_answered", "it_answered_low", "it_answered_high"]
    ].to_numpy()
    information = pd.concat([frame.assign(feature="it"), features], ignore_index=True)
    information.loc[information["few_trials"].astype(bool), bounds] = np.nan
    columns = ["key", "measure", "value", "low", "high"]
    measures = pd.concat(
        [
            frame.assign(measure="score")[["key", "measure", "score", "score_low", "score_high"]].set_axis(
                columns, axis=1
            ),
            information[["key", "feature", *bounds]].set_axis(columns, axis=1),
        ]
    )
    return study.table(measures.merge(frame[["key", "common", "stimuli"]]).sort_values("key", kind="stable"), "history")
