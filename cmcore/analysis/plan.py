"""Planning a test: how many trials it needs, and what a second sitting should hold."""

import math
import re
from collections.abc import Callable

import jax
import numpy as np
import pandas as pd

from cmcore.analysis.grouping import digest, totals
from cmcore.analysis.matrices import intervals
from cmcore.analysis.settings import Settings
from cmcore.analysis.study import Study
from cmcore.core.conversion import as_float
from cmcore.core.estimate import estimate_it
from cmcore.core.row_model import posterior
from cmcore.core.simulation import simulate_estimators
from cmcore.errors import InputError, choices, quoted
from cmcore.tables.roles import KEYS
from cmcore.tables.trials import check_trials

SECONDS_PER_TRIAL = 3.75  # 400 trials in 25 minutes (Castelloe & Woodworth 1996)
# Trials to add after 0, 1, 2, 3 and 4 errors in four (Scheidiger 2013, Table 3.3).
SCHEDULES = {"flat": (1, 2, 5, 6, 6), "nal-r": (2, 2, 5, 6, 6)}
_MOST_PER_STIMULUS = 20_000
_Z, _Z_POWER = 1.96, 0.8416


def plan_trials(
    *,
    width: float | None = None,
    change: float | None = None,
    pilot: pd.DataFrame | None = None,
    score: float | None = None,
    stimuli: int = 16,
    measure: str | None = None,
    seconds_per_trial: float = SECONDS_PER_TRIAL,
    seed: int = 0,
) -> pd.DataFrame:
    """The trials needed for a 95% interval of a given full `width`, or to find a `change` four times in five.

    The listener is described by `pilot` trials of one test, or by an expected `score` among some
    `stimuli`. `measure` is "score" or "it", and both by default. For a change, the trials and
    minutes are those of each of the two tests. All are proportions, from 0 to 1.
    """
    goals = {name: value for name, value in (("width", width), ("change", change)) if value is not None}
    if not goals or (pilot is None) == (score is None):
        raise InputError("Give --width or --change, and either a pilot file or --score.")
    if measure not in (None, "score", "it"):
        raise InputError(f"--measure: got {quoted(measure)}. {choices(measure, ('score', 'it'))}")
    if not all(0 < abs(value) < 1 for value in goals.values()) or (width or 1) < 0 or not 0 <= (score or 0) <= 1:
        raise InputError("--width, --change and --score are proportions between 0 and 1, such as 0.1 or 10%.")
    if not 2 <= stimuli <= 100 or not seconds_per_trial > 0:
        raise InputError("--stimuli must be 2 to 100, and --seconds-per-trial more than 0.")
    truth, expected = _listener(score, stimuli) if pilot is None else _pilot(pilot)

    records = []
    for goal, wanted in goals.items():
        for name in [measure] if measure else ["score", "it"]:
            achieved = _for_score(goal, wanted, expected, len(truth)) if name == "score" else _for_it(goal, truth, seed)
            needed = _fewest(achieved, abs(wanted), 1 if name == "score" else 5)
            trials = needed * len(truth)
            records.append([name, goal, wanted, needed, trials, round(trials * seconds_per_trial / 60, 1)])
    return pd.DataFrame(records, columns=["measure", "goal", "size", "trials_per_stimulus", "trials", "minutes"])


def _listener(score: float | None, stimuli: int) -> tuple[np.ndarray, float]:
    """A listener whose errors go to the three next sounds, as real errors go to a few."""
    assert score is not None
    others = min(3, stimuli - 1) if score >= 0.25 else stimuli - 1
    errors = sum(np.roll(np.eye(stimuli), shift + 1, 1) for shift in range(others)) / others
    return score * np.eye(stimuli) + (1 - score) * errors, score


def _pilot(trials: pd.DataFrame) -> tuple[np.ndarray, float]:
    """The smoothed rows of a pilot. Its raw rows would look more consistent than the listener is."""
    study = Study(check_trials(trials).told(), Settings())
    if len(study.keys) > 1 or study.rows["stimulus"].nunique() < 2 or study.proportional.any():
        raise InputError(
            f"A pilot is the counts of one test with two or more stimuli, and this holds {len(study.keys)}. "
            "Choose one with --only, as in --only ear=L --only snr=quiet."
        )
    counts = totals(study.rows, ["stimulus", "response"]).pivot(index="stimulus", columns="response", values="count")
    smoothed = jax.jit(posterior)(as_float(counts.fillna(0).to_numpy())).probabilities
    return np.asarray(smoothed), (study.rows["correct"].sum() + 1) / (study.rows["count"].sum() + 2)


def _for_score(goal: str, wanted: float, score: float, stimuli: int) -> Callable[[int], float]:
    def width(per_stimulus: int) -> float:
        low, high = intervals([round(score * per_stimulus * stimuli)], [per_stimulus * stimuli])
        return float(high[0] - low[0])

    def change(per_stimulus: int) -> float:
        # Two proportions with a continuity correction, in the direction that is harder to detect.
        trials, other = (
            per_stimulus * stimuli,
            min(score - abs(wanted), score + abs(wanted), key=lambda p: abs(p - 0.5)),
        )
        other = min(max(other, 0), 1)
        mean = (score + other) / 2
        spread = _Z * math.sqrt(2 * mean * (1 - mean)) + _Z_POWER * math.sqrt(score * (1 - score) + other * (1 - other))
        return spread / math.sqrt(trials) + 1 / trials

    return width if goal == "width" else change


def _for_it(goal: str, truth: np.ndarray, seed: int) -> Callable[[int], float]:
    def achieved(per_stimulus: int) -> float:
        key, estimators = jax.random.key(seed), {"estimate": estimate_it}
        result = simulate_estimators(truth, [per_stimulus], key=key, estimators=estimators, replications=100)
        width, error = result.width.item(), result.rmse.item()
        return width if goal == "width" else math.sqrt(2) * (width / 2 + _Z_POWER * error)

    return achieved


def _fewest(achieved: Callable[[int], float], wanted: float, least: int) -> int:
    too_few, enough = least - 1, least
    while achieved(enough) > wanted:
        if enough > _MOST_PER_STIMULUS:
            raise InputError(f"That would take more than {_MOST_PER_STIMULUS:,} trials a stimulus. Ask for less.")
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (enough + too_few) // 2
        too_few, enough = (middle, enough) if achieved(middle) > wanted else (too_few, middle)
    return enough


def second_sitting(trials: pd.DataFrame, *, schedule: str | None = None, seed: int = 0) -> pd.DataFrame:
    """The trials to add after a first sitting, in random order within each ear and condition.

    `schedule` is "flat" or "nal-r", and by default follows each condition's name. It is written for
    four trials a token, so other error rates are scaled to four. Fill in `response`, and analyse
    this list together with the first sitting.
    """
    if schedule is not None and schedule.casefold() not in SCHEDULES:
        raise InputError(f"--schedule: got {quoted(schedule)}. {choices(schedule, SCHEDULES)}")
    study = Study(check_trials(trials).told(), Settings())
    if (study.rows["sitting"] > 1).any() or study.proportional.any():
        raise InputError("A second sitting is planned from the counted trials of a first sitting, and no others.")
    tokens = study.decode(totals(study.rows, [*KEYS, "token"], ("count", "correct")))
    errors = np.ceil(4 * (1 - tokens["correct"] / tokens["count"]) - 0.5 - 1e-9).astype(int)
    errors = np.maximum(errors, tokens["correct"] < tokens["count"])
    named = ["nal-r" if re.match("nal", str(name), re.IGNORECASE) else "flat" for name in tokens["condition"]]
    added = [SCHEDULES[(schedule or name).casefold()][wrong] for name, wrong in zip(named, errors)]
    tokens = tokens.assign(
        sitting=2,
        stimulus=study.labels[study.token_stimulus[tokens["token"]]],
        token=study.token_names[tokens["token"]],
    )
    rows = tokens.loc[tokens.index.repeat(added), [*KEYS, "sitting", "token", "stimulus"]].assign(response=None)
    if study.trials["token"].isna().all():
        rows["token"] = None
    lists = [
        own.sample(frac=1, random_state=np.random.default_rng(digest(seed, *keys)))
        for keys, own in rows.groupby(list(KEYS[:-1]), dropna=False)
    ]
    return pd.concat(lists, ignore_index=True)
