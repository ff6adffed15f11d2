"""The `curves` table. Each point is about the sounds of the headline, so a curve passes through the headline."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cmcore.analysis.grouping import split_rows, totals
from cmcore.analysis.information import measured_without, stimulus_sets
from cmcore.analysis.study import Study, patient_table
from cmcore.conventions import Z

_LEAST_PLAYED = 0.25  # of the headline's sounds; with fewer, nothing is estimated
_PRIOR_SD = 2.5  # on the logit scale, which keeps a sound with no errors finite
_LACK_OF_FIT = 1.0  # how far a dropped sound's logit may lie from the fit


@patient_table
def curves(study: Study) -> pd.DataFrame:
    played, headline = stimulus_sets(study), _headline_keys(study)
    keys = range(len(played))
    common = np.array(
        [len(played[key] & played[headline[key]]) >= _LEAST_PLAYED * len(played[headline[key]]) for key in keys]
    )
    extra = {key: played[key] - played[headline[key]] for key in keys if common[key]}
    frame = measured_without(study, extra)[0].set_index("key", drop=False).assign(common=common, estimated=False)

    lacking = [key for key in keys if common[key] and played[headline[key]] - played[key]]
    cells = totals(study.rows, ["key", "stimulus"], ("count", "correct"))
    for anchor, own in cells.groupby(headline[cells["key"]]) if lacking else []:
        if wanted := [key for key in lacking if headline[key] == anchor]:
            frame.loc[wanted, ["score", "score_low", "score_high"]] = _estimates(own, int(headline[wanted[0]]), wanted)
    frame.loc[lacking, "estimated"] = True
    frame.loc[lacking, "stimuli"] = frame.loc[headline[lacking], "stimuli"].to_numpy()
    frame.loc[lacking, ["it", "it_low", "it_high"]] = np.nan
    if study.pools_people or study.proportional.any():  # the fit knows only the chance of one person's trials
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


def _estimates(cells: pd.DataFrame, headline: int, wanted: list[int]) -> np.ndarray:
    """The score, low and high that some keys would have had on the headline's sounds, in its proportions.

    A sound that was played counts as it was heard. One that was dropped comes from a logistic fit with a term for each
    sound and for each SNR.
    """
    trials, correct = (
        cells.pivot(index="key", columns="stimulus", values=name).fillna(0) for name in ("count", "correct")
    )
    weights = (trials.loc[headline] / trials.loc[headline].to_numpy().sum()).to_numpy()
    points, sounds = trials.shape
    design = np.hstack([np.eye(points).repeat(sounds, 0), np.tile(np.eye(sounds), (points, 1))])
    terms, covariance = _logistic_fit(design, trials.to_numpy().ravel(), correct.to_numpy().ravel())
    estimates = []
    for point in trials.index.get_indexer(pd.Index(wanted)):
        rows, own = design[point * sounds : (point + 1) * sounds], trials.to_numpy()[point]
        fitted, dropped = expit(rows @ terms), own == 0
        score = weights @ np.where(dropped, fitted, correct.to_numpy()[point] / np.maximum(own, 1e-9))
        slopes = weights * fitted * (1 - fitted)
        sampling = (weights * slopes / np.maximum(own, 1))[~dropped].sum()
        fit = (slopes * dropped) @ rows @ covariance @ rows.T @ (slopes * dropped)
        lack_of_fit = ((_LACK_OF_FIT * slopes[dropped]) ** 2).sum()
        # The fit rests on the same trials, so their errors add, and do not average out.
        error = np.sqrt((np.sqrt(sampling) + np.sqrt(fit)) ** 2 + lack_of_fit)
        inner = np.clip(score, 0.5 / own.sum(), 1 - 0.5 / own.sum())
        low, high = expit(logit(inner) + np.array([-Z, Z]) * error / (inner * (1 - inner)))
        estimates.append([min(score, 1), min(low, score), max(high, min(score, 1))])
    return np.array(estimates)


def _logistic_fit(design: np.ndarray, trials: np.ndarray, correct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mode and its covariance, by Newton's method."""
    terms, prior = np.zeros(design.shape[1]), np.eye(design.shape[1]) / _PRIOR_SD**2
    for _ in range(50):
        fitted = expit(design @ terms)
        covariance = np.linalg.inv((design.T * trials * fitted * (1 - fitted)) @ design + prior)
        step = covariance @ (design.T @ (correct - trials * fitted) - prior @ terms)
        terms += step / max(1, abs(step).max())
        if abs(step).max() < 1e-8:
            break
    return terms, covariance
