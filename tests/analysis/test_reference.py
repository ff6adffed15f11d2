"""A reference group is matched to the patient before it is compared."""

import numpy as np
import pandas as pd
import pytest

from tests.analysis.test_verdicts import scoring, table

USUAL = (0.86, 0.88, 0.9, 0.9, 0.92, 0.94)


def group(offset=0.0, **keys):
    return pd.concat(scoring(score + offset, patient=f"n{number}", **keys) for number, score in enumerate(USUAL))


@pytest.mark.parametrize(
    ("key", "easy", "hard"),
    [
        ("condition", "aid", "flat"),
        ("token", "f1", "m1"),
        ("level", 65, 45),
        ("masker", "steady", "babble"),
        ("test", "CV", "VC"),
    ],
)
def test_the_group_is_matched_on_what_the_patient_had(key, easy, hard):
    both = pd.concat([group(**{key: easy}), group(-0.5, **{key: hard})])
    by = "patient,masker" if key == "masker" else None
    rows = table(scoring(0.4, patient="me", **{key: hard}), "reference", reference=both, by=by)
    assert rows["reference_error"].tolist() == pytest.approx([0.6] * 16) and not rows["harder"].any()


def test_each_person_counts_by_their_latest_visit():
    both = pd.concat([group(-0.5, date="2025-01-01"), group(date="2026-01-01")])
    (row,) = table(scoring(0.4, patient="me"), "reference_scores", reference=both).itertuples()
    assert (row.error, row.reference_error, row.people, row.harder) == (pytest.approx(0.6), pytest.approx(0.1), 6, True)


def test_what_could_not_be_matched_is_said_and_a_known_difference_gives_no_verdict():
    own = scoring(0.4, patient="me", condition="flat")
    unlike, unknown = (
        table(own, "reference_scores", reference=group(condition=name)).iloc[0] for name in ("aid", None)
    )
    assert (
        not unlike["harder"]
        and np.isnan(unlike["p_value"])
        and "the same condition, so there is no verdict" in unlike["note"]
    )
    assert unknown["harder"] and "does not record the condition" in unknown["note"]


def test_somebody_with_the_patients_id_is_left_out_aloud():
    row = table(scoring(0.9, patient="n0"), "reference", reference=group()).iloc[0]
    assert row["people"] == 5 and "with this patient's id was left out" in row["note"]


def test_too_few_trials_do_not_reassure(show):
    text = show("reference", scoring(0.5, 2, patient="me"), reference=group(-0.3))
    assert "too few trials or people to tell whether any one sound" in text and "No sound was" not in text
    assert "50% were correct, against the group's 60%" in text
