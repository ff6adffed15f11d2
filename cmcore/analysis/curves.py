"""The `curves` table. Each point is about the sounds of the headline, so a curve passes through the headline."""

import numpy as np
import pandas as pd

from cmcore.analysis.grouping import split_rows, totals
from cmcore.analysis.information import measured_without, stimulus_sets
from cmcore.analysis.study import Study, patient_table
from cmcore.conventions import Z

LEAST_PLAYED = 0.25  # of the headline's sounds; with fewer, nothing is estimated
# Both were chosen by dropping the hardest sounds from real ears that had heard them all.
_STEEPNESS = 1.5  # hard sounds lose more of their score to noise than easy ones do
_LACK_OF_FIT = 0.1  # the standard deviation of the dropped sounds' mean score about its estimate


@patient_table
def curves(study: Study) -> pd.DataFrame:
    played, headline = stimulus_sets(study), _headline_keys(study)
    keys = range(len(played))
    common = np.array(
        [len(played[key] & played[headline[key]]) >= LEAST_PLAYED * len(played[headline[key]]) for key in keys]
    )
    extra = {key: played[key] - played[headline[key]] for key in keys if common[key]}
    frame = measured_without(study, extra)[0].set_index("key", drop=False).assign(common=common, estimated=False)

    lacking = [key for key in keys if common[key] and played[headline[key]] - played[key]]
    cells = totals(study.rows, ["key", "stimulus"], ("count", "correct"))
    for anchor, own in cells.groupby(headline[cells["key"]]) if lacking else []:
        if wanted := [key for key in lacking if headline[key] == anchor]:
            score, error = with_dropped_sounds(own, int(headline[wanted[0]]), wanted)
            bounded = np.column_stack([score, score - Z * error, score + Z * error]).clip(0, 1)
            frame.loc[wanted, ["score", "score_low", "score_high"]] = bounded
    frame.loc[lacking, "estimated"] = True
    frame.loc[lacking, "stimuli"] = frame.loc[headline[lacking], "stimuli"].to_numpy()
    frame.loc[lacking, ["it", "it_low", "it_high"]] = np.nan
    if study.pools_people or study.proportional.any():  # the estimate knows only the chance of one person's trials
        unsure = frame["estimated"] & (study.pools_people | study.proportional)
        frame.loc[unsure, ["score_low", "score_high"]] = np.nan
    return study.table(frame, "curves")


def _headline_keys(study: Study) -> np.ndarray:
    """For each key, that of its curve at the best SNR that the ear's conditions share, or else at its own best."""
    snr = study.keys["snr"].to_numpy() if "snr" in study.by else np.zeros(len(study.keys), int)
    curve, headline = study.family("snr"), np.zeros(len(snr), int)
    for keys in split_rows(study.family("snr", "condition")):
        own_curves = [keys[curve[keys] == number] for number in np.unique(curve[keys])]
        shared = set.intersection(*(set(snr[own].tolist()) - {-1} for own in own_curves))
        for own in own_curves:
            headline[own] = own[snr[own] == max(shared or snr[own].tolist())][0]
    return headline


def with_dropped_sounds(cells: pd.DataFrame, headline: int, wanted: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The score that some keys would have had on the headline's sounds, in its proportions, and its standard error.

    A sound that was played counts as it was heard. Those that were dropped fall from their score at the headline, by a
    power of the ratio by which the others fell.
    """
    trials, correct = (
        cells.pivot(index="key", columns="stimulus", values=name).fillna(0) for name in ("count", "correct")
    )
    weights = (trials.loc[headline] / trials.loc[headline].to_numpy().sum()).to_numpy()
    at_headline = (correct.loc[headline] / trials.loc[headline].to_numpy().sum()).to_numpy()
    count, right = trials.loc[wanted].to_numpy(), correct.loc[wanted].to_numpy()
    played, dropped = count > 0, count == 0

    heard = np.divide(right, count, out=np.zeros(count.shape), where=played) @ weights
    ratio = (heard + 1e-3) / (played @ at_headline + 1e-3)
    unheard = np.minimum(dropped @ at_headline * ratio**_STEEPNESS, dropped @ weights)
    score = (heard + unheard).clip(0, 1)

    smoothed = (right + 0.5) / (count + 1)
    sampling = np.sqrt(played * smoothed * (1 - smoothed) / np.maximum(count, 1) @ weights**2)
    carried = 1 + _STEEPNESS * unheard / np.maximum(heard, 0.01)  # an error in the ratio passes to the dropped sounds
    return score, np.hypot(carried * sampling, _LACK_OF_FIT * dropped @ weights)
