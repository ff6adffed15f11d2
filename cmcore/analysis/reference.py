"""The `reference` and `reference_scores` tables: an ear beside other people who had the same test."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cmcore.analysis.comparisons import comparison_table, held_keys
from cmcore.analysis.grouping import ids_by, split_rows
from cmcore.analysis.levels import levels_of
from cmcore.analysis.scores import first_sitting
from cmcore.analysis.study import Study, cached, patient_table
from cmcore.analysis.words.studies import reference_of
from cmcore.conventions import LEVEL, POWER, SAME_LEVEL_DB
from cmcore.errors import InputError, option
from cmcore.messages import mark, tr
from cmcore.roles import KEYS
from cmcore.sounds.alphabets import sounds_of
from cmcore.sounds.spelling import split_frame
from cmcore.tables.schemas import from_records
from cmcore.tables.trials import as_names
from cmcore.tables.wording import joined, snr_tick

Record = dict[str, object]
FEWEST_PEOPLE = 5
_TOO_FEW = mark("fewer than {people} other people in the reference group had this test, sound and SNR")
_DETAILS = {"condition": mark("condition"), "level": mark("level"), "token": mark("token")}


@dataclass(frozen=True)
class _Match:
    """One test of one ear, and the people who can be set beside it."""

    keys: dict[str, int]
    own: pd.DataFrame  # its `wrong` and `count` by sound, token and SNR
    others: pd.DataFrame  # their errors in those same strata, a column for each person
    note: str | None
    judged: bool  # whether they are alike enough for a verdict


@patient_table
def reference(study: Study) -> pd.DataFrame:
    records: list[Record] = []
    for match in _matches(study):
        found = []
        for _, own in match.own.groupby("stimulus", sort=True):
            if record := _against_others(own, match):
                found.append({"stimulus": own["stimulus"].iloc[0], **record})
        records += _judged(found, match)
    return comparison_table(study, from_records(records, "reference", held_keys(study)), "reference")


@patient_table
def reference_scores(study: Study) -> pd.DataFrame:
    records: list[Record] = []
    for match in _matches(study):
        record = _against_others(match.own, match)
        records += _judged([record] if record else [], match)
    return comparison_table(study, from_records(records, "reference_scores", held_keys(study)), "reference_scores")


@cached
def _matches(study: Study) -> list[_Match]:
    if (others := reference_of(study)) is None:
        raise InputError(f"The reference table needs the trials of a reference group: give {option('reference')}.")
    if "patient" not in study.by:
        raise InputError(f"The reference table is for one patient at a time, so {option('by')} must include patient.")
    held = held_keys(study)
    own_keys = [name for name in held if name not in (*KEYS, "level")]
    group, trials = _cells(others, own_keys), study.trials.iloc[first_sitting(study.rows).index]
    codes = study.codes.loc[trials.index, held]
    matches = []
    for rows in split_rows(ids_by(codes, held)):
        keys = {name: int(codes[name].iloc[rows[0]]) for name in held}
        cells = _cells(trials.iloc[rows], own_keys)
        matches.append(_match(keys, cells, group, ["condition", "level", *own_keys, "token"]))
    return matches


def _cells(trials: pd.DataFrame, own_keys: list[str]) -> pd.DataFrame:
    """First sittings, summed over responses, with text in small letters and a `sound` for any notation."""
    texts = ["patient", "test", "condition", "token", "stimulus", *own_keys]
    rows = pd.DataFrame({name: as_names(trials[name]).astype("str") if name in trials else None for name in texts})
    rows = rows.assign(date=trials["date"], snr=trials["snr"], level=levels_of(trials), count=trials["count"])
    rows["wrong"] = trials["count"] * (rows["stimulus"] != trials["response"].astype("str"))
    rows["proportional"] = trials["proportional"]
    sitting = trials["sitting"].astype("str").fillna("1").astype(int)
    rows = rows[sitting == sitting.groupby([rows["patient"], rows["date"]], dropna=False).transform("min")]
    cells = rows.groupby([*texts, "date", "snr", "level", "proportional"], dropna=False).sum().reset_index()
    cells["sound"] = cells.groupby(["patient", "test"], dropna=False)["stimulus"].transform(
        lambda labels: labels.map(_sound_names(labels.unique()))
    )
    return cells.assign(**{name: cells[name].astype("str").str.casefold() for name in ("test", "condition", *own_keys)})


def _sound_names(labels: Collection[str]) -> dict[str, str]:
    """A name for each stimulus that does not depend on its notation: its sound in its frame, or else itself."""
    sounds = sounds_of(frozenset(labels))
    framed = len(set(sounds.values())) < len(sounds)  # the frame matters where it varies
    return {text: f"/{sounds[text]}{split_frame(text)[1] * framed}" if text in sounds else text for text in labels}


def _match(keys: dict[str, int], own: pd.DataFrame, group: pd.DataFrame, matched_on: list[str]) -> _Match:
    patient = own["patient"].iloc[0]
    notes = (
        [tr("the person in the group with this patient's id was left out")]
        if (group["patient"] == patient).any()
        else []
    )
    others = group[group["patient"].notna() & (group["patient"] != patient) & group["test"].isin(own["test"])]
    others = others[others["sound"].isin(own["sound"]) & others["snr"].isin(own["snr"])]
    unknown, unlike = [], []
    for name in matched_on:
        alike = others[_same(others[name], own[name])]
        if alike["patient"].nunique() >= FEWEST_PEOPLE:
            others = alike
        elif own[name].isna().all() or others[name].isna().all():
            unknown.append(name)
        else:
            unlike.append(name)
    if unknown:
        notes.append(tr("one side does not record the {details}, so that was not matched", details=_named(unknown)))
    if unlike:
        notes.append(tr("too few of the group had the same {details}, so there is no verdict", details=_named(unlike)))

    days = others["date"].fillna(pd.Timestamp.min)
    others = others[days == days.groupby(others["patient"]).transform("max")]
    by_token = own["token"].notna().any() and "token" not in (*unknown, *unlike)
    strata = ["sound", "snr", *(["token"] if by_token else [])]
    theirs = others.groupby([*strata, "patient"], dropna=False)[["wrong", "count"]].sum()
    errors = (theirs["wrong"] / theirs["count"]).unstack("patient").add_prefix("person ").reset_index()
    ours = own.groupby([*strata, "stimulus"], dropna=False)[["wrong", "count"]].sum().reset_index()
    beside = ours[strata].merge(errors, how="left").drop(columns=strata)
    return _Match(keys, ours, beside, "; ".join(notes) or None, not unlike and not own["proportional"].any())


def _named(columns: list[str]) -> str:
    return joined([tr(_DETAILS[name]) if name in _DETAILS else name for name in columns])


def _same(theirs: pd.Series, own: pd.Series) -> pd.Series:
    if theirs.name == "level" and own.notna().any():
        return (theirs - own.mean()).abs() <= SAME_LEVEL_DB
    return theirs.isin(own.dropna()) | (theirs.isna() & own.hasnans)


def _against_others(own: pd.DataFrame, match: _Match) -> Record | None:
    """On the strata that enough people have. Each person counts by their offset from the others in those they had."""
    table = match.others.loc[own.index]
    table = table[table.count(axis=1) >= FEWEST_PEOPLE]
    table = table.loc[:, table.count() >= len(table) / 2]
    table = table[table.count(axis=1) > 0]
    if table.empty or table.shape[1] < FEWEST_PEOPLE:
        return None
    typical = table.mean(axis=1)
    people = (typical.mean() + table.sub(typical, axis=0).mean()).clip(0, 1).to_numpy()
    used = own.loc[table.index]
    error = float(np.clip((used["wrong"] / used["count"]).mean(), 0, 1))
    # One person against a small group (Crawford & Howell 1998), on the arcsine scale. The ear's own sampling
    # variance is added, so that a few trials cannot look unusual beside a group that was tested at length.
    angles = np.arcsin(np.sqrt(people))
    variance = angles.var(ddof=1) * (1 + 1 / len(people)) + (1 / used["count"]).sum() / (4 * len(used) ** 2)
    return {
        "snrs": ", ".join(snr_tick(snr) for snr in sorted(used["snr"].dropna().unique())) or None,
        "error": error,
        "reference_error": people.mean(),
        "reference_sd": people.std(ddof=1),
        "excess": error - people.mean(),
        "people": len(people),
        "trials_left_out": own["count"].sum() - used["count"].sum(),
        "angle": angles.mean(),
        "spread": np.sqrt(variance),
    }


def _judged(found: list[Record], match: _Match) -> Iterator[Record]:
    """Tests the rows of one ear as a family, with Holm's adjustment."""
    from statsmodels.stats.multitest import multipletests  # it is slow to load

    if not found:
        yield match.keys | {"harder": False, "note": tr(_TOO_FEW, people=FEWEST_PEOPLE)}
        return
    frame = pd.DataFrame(found).assign(harder=False, note=match.note)
    angle, spread, freedom = frame.pop("angle"), frame.pop("spread"), frame["people"] - 1
    if match.judged:
        t = (np.arcsin(np.sqrt(frame["error"])) - angle) / spread
        frame["p_value"] = multipletests(stdtr(freedom, -t), method="holm")[1]
        frame["harder"] = (frame["p_value"] < LEVEL) & (frame["excess"] > 0)
        needed = angle + spread * (stdtrit(freedom, POWER) - stdtrit(freedom, LEVEL / len(frame)))
        # Where even all errors would not reliably stand out, there is no such size.
        frame["detectable"] = (np.sin(needed) ** 2 - frame["reference_error"]).where(needed < np.pi / 2).clip(lower=0)
    for record in frame.to_dict("records"):
        yield match.keys | {str(name): value for name, value in record.items()}
