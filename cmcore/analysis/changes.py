"""Did the change help? The tables `changes`, `visit_changes` and `ear_changes`."""

import numpy as np
import pandas as pd

from cmcore.analysis.comparisons import (
    Comparison,
    Matched,
    chosen_comparison,
    common_baseline,
    comparison_table,
    comparisons,
    held_keys,
    stratify,
)
from cmcore.analysis.details import contrast
from cmcore.analysis.differences import Strata, differences
from cmcore.analysis.drift import SIXTEEN_SOUNDS
from cmcore.analysis.matrices import intervals
from cmcore.analysis.obstacles import is_adaptive, obstacle, uncompared_groups
from cmcore.analysis.patterns import pattern_changes
from cmcore.analysis.scores import uneven_trials
from cmcore.analysis.study import Study, cached, patient_table
from cmcore.analysis.verdicts import over_people, with_verdicts
from cmcore.analysis.words.studies import WordStudy, counted_in
from cmcore.conventions import OVERALL
from cmcore.tables.schemas import load_schema

Columns = dict[str, np.ndarray]
_OVERALL_SHARE = 0.8  # of a patient's error rate over visits; the rest goes to single sounds
_WORKING = ("error", "family", "split", "worth_baseline", "worth_against")
_WHAT = ["compared", "baseline", "against", "unit", "item", "stimulus", "counted"]


@patient_table
def changes(study: Study) -> pd.DataFrame:
    compared = chosen_comparison(study)
    return visit_changes(study) if compared == "visits" else _table(study, with_verdicts(_rows(study, compared)))


@patient_table
def ear_changes(study: Study) -> pd.DataFrame:
    return _table(study, with_verdicts(_rows(study, "ear")))


@patient_table
def visit_changes(study: Study) -> pd.DataFrame:
    """All of a patient's comparisons together have one chance of a false verdict (weighted Bonferroni)."""
    frame = _rows(study, "visits").query("unit != 'token'")
    # Their closed sets and their open tests are in separate studies, whose codes for a patient are the same.
    everything = pd.concat([_rows(own, "visits") for own in study.results.get("studies", [study])])
    judged = _patients(everything)[(everything["unit"] == "ear") & everything["error"].notna()]
    tests = _patients(frame).map(judged.value_counts()).fillna(1)
    # Where there are both quiet and noise, they have half of the overall share, and the ear the other half.
    overall_share = _OVERALL_SHARE / (1 + frame["split"].astype(float))
    share = overall_share.where(frame["unit"].isin(OVERALL), 1 - _OVERALL_SHARE)
    return _table(study, with_verdicts(frame, tests / share))


def _patients(frame: pd.DataFrame) -> pd.Series:
    return frame["patient"] if "patient" in frame else frame["unit"].isna()


def _table(study: Study, frame: pd.DataFrame) -> pd.DataFrame:
    return comparison_table(study, _with_score_intervals(frame), "changes")


def _with_score_intervals(frame: pd.DataFrame) -> pd.DataFrame:
    """For one person's whole scores. Single sounds and pooled people have none."""
    frame = frame.reset_index(drop=True)
    for side in ("baseline", "against"):
        worth = frame[f"worth_{side}"][frame["unit"].isin(OVERALL)].dropna().astype(float)
        if len(worth):
            bounds = intervals(frame[f"score_{side}"][worth.index] * worth, worth)
            frame.loc[worth.index, [f"score_{side}_low", f"score_{side}_high"]] = np.column_stack(bounds)
    return frame


def _rows(study: Study, compared: str | None) -> pd.DataFrame:
    """Where people are pooled, each is compared with themselves, and the test is over the people."""
    if not study.pools_people:
        return tested(study, compared, None)
    each = study.person_by_person
    rows = tested(each, compared, common_baseline(each) if compared in (None, "condition") else None)
    held = [name for name in held_keys(study) if name != "level"]
    pooled = over_people(rows, [*held, *_WHAT])
    one_comparison = [pooled[name] for name in (*held, *_WHAT[:3])]
    kind = pooled["unit"].replace({"noise": "quiet"})
    pooled["family"] = pooled.groupby([*one_comparison, kind], dropna=False)["unit"].transform("size")
    pooled["split"] = (pooled["family"] * (kind == "quiet")).groupby(one_comparison, dropna=False).transform("max") > 1
    refused = rows[rows["error"].isna() & (rows["unit"] == "ear")].drop_duplicates([*held, *_WHAT[:3]])
    groups = pd.DataFrame(uncompared_groups(study) if compared in (None, "condition") else [])
    frame = pd.concat([pooled, refused[[*held, *_WHAT, "note"]], groups], ignore_index=True)
    columns = [name for name in rows.columns if name in held or name not in ("patient", "ear")]
    frame = frame.drop_duplicates([*held, *_WHAT]).reindex(columns=[*columns, "freedom", "listeners"])
    return frame.assign(**{name: frame[name].fillna(-1) for name in held}, level=-1, freedom=frame["freedom"].fillna(1))


@cached
def tested(study: Study, compared: str | None, baseline: int | None) -> pd.DataFrame:
    """The rows of every comparison, before verdicts, with keys still in codes."""
    parts: list[Columns] = []
    for comparison in comparisons(study, compared, baseline):
        about = comparison.names(study) | contrast(study, comparison)
        about["counted"] = counted_in(study, np.concatenate(comparison.rows))
        for columns in _compare(study, comparison):
            length = len(columns["unit"])
            parts.append({name: np.full(length, value, _kind(value)) for name, value in about.items()} | columns)
    # A row has no value for what was not measured: quiet and noise have no pattern, and a refusal has only its note.
    required = [name for name, rule in load_schema("changes").columns.items() if rule.required]
    names = dict.fromkeys(
        [*held_keys(study), "counted", *required, *_WORKING, *(name for part in parts for name in part)]
    )
    if not parts:
        return pd.DataFrame(columns=list(names))
    return pd.DataFrame(
        {name: np.concatenate([part.get(name, np.full(len(part["unit"]), np.nan)) for part in parts]) for name in names}
    )


def _kind(value: object) -> type:
    return int if isinstance(value, int) else object


def _compare(study: Study, comparison: Comparison) -> list[Columns]:
    everything = stratify(study, comparison)
    matched = everything.shared()
    played = stratify(study, comparison, "played") if isinstance(study, WordStudy) else everything
    if reason := obstacle(study, everything, comparison):
        counted = not study.trials["proportional"].to_numpy()[np.concatenate(comparison.rows)].any()
        left_out = np.array([played.counts.sum() if counted else np.nan])
        return [
            {"unit": _texts("ear"), "note": _texts(reason), "trials_used": np.zeros(1), "trials_left_out": left_out}
        ]
    if isinstance(study, WordStudy):
        return _compare_lists(study, matched, played)

    patterns = pattern_changes(study, comparison, matched)
    ear, *others = (_scores(study, unit, matched, everything) for unit in ("ear", "snr", "stimulus", "token"))
    by_snr, stimuli, tokens = others
    parts = [ear | patterns["ear"], by_snr, stimuli | patterns["stimulus"], tokens | patterns["token"]]
    for part in parts:
        length = len(part["unit"])
        part["split"] = np.full(length, len(by_snr["unit"]) > 1)
        if is_adaptive(everything):
            part |= dict.fromkeys(("error", "angle_p_value", "angle_exceeds_chance"), np.full(length, np.nan))
            part["note"] = np.full(length, uneven_trials(study), object)
    return parts


def _compare_lists(study: WordStudy, matched: Matched, played: Matched) -> list[Columns]:
    """Lists share no item, so they are independent samples at each SNR. A list drifts as a whole ear does."""
    parts = []
    for unit in ("ear", "snr"):
        trials = _scores(study, unit, played.shared(), played)
        used = {name: trials[name].round(6) + 0.0 for name in ("trials_used", "trials_left_out")}
        sounds = np.full(len(trials["unit"]), np.nan)
        parts.append(_scores(study, unit, matched, matched, SIXTEEN_SOUNDS) | used | {"stimuli": sounds})
    return [part | {"split": np.full(len(part["unit"]), len(parts[1]["unit"]) > 1)} for part in parts]


def _scores(study: Study, unit: str, matched: Matched, everything: Matched, spread: float | None = None) -> Columns:
    """A row for each item of one family."""
    strata = Strata.of(matched)
    codes, item = np.unique(_items(study, unit, strata.codes), return_inverse=True)
    used = np.bincount(item, strata.trials.sum(0))
    tried = np.bincount(_items(study, unit, everything.runs), everything.counts.sum(0))[codes]
    columns = differences(strata, item, spread) | {"trials_used": used, "trials_left_out": tried - used}
    if unit in ("stimulus", "token"):
        stimuli = study.labels[codes if unit == "stimulus" else study.token_stimulus[codes]]
        names = stimuli if unit == "stimulus" else _token_names(study, codes, stimuli)
        columns |= {"unit": np.full(len(codes), unit, object), "item": names, "stimulus": stimuli}
    else:
        snrs = (study.snr_list(strata.codes["snr"][item == number]) for number in range(len(codes)))
        columns |= {"unit": _texts("ear", "quiet", "noise")[codes], "snrs": _texts(*snrs)}
    if unit == "snr":
        columns = {name: values[codes > 0] for name, values in columns.items()}
    return columns | {"family": np.full(len(columns["unit"]), len(columns["unit"]))}


def _items(study: Study, unit: str, codes: Columns) -> np.ndarray:
    """Each row's item. Among SNRs, 1 is quiet, 2 is noise and 0 is not known."""
    if unit == "snr":
        return np.append(np.where(np.isinf(study.values["snr"]), 1, 2), 0)[codes["snr"]]
    return np.zeros(len(codes["token"]), int) if unit == "ear" else codes[unit]


def _token_names(study: Study, tokens: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
    """A name that several stimuli share gets its stimulus added."""
    names = study.token_names[tokens]
    return np.where(pd.Index(names).duplicated(keep=False), names + " " + stimuli, names)


def _texts(*texts: str | None) -> np.ndarray:
    return np.array(texts, object)
