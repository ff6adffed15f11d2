import numpy as np
import pandas as pd
import pytest

from cmcore import prescribe
from cmcore.analysis.prescribe import grades
from cmcore.tables.audiograms import check_audiograms
from tests.listeners import audiogram


def test_untested_frequencies_are_interpolated_on_log_frequency_and_marked():
    rows = prescribe(audiogram()).set_index("frequency")
    assert rows.index[rows["interpolated"]].tolist() == [750, 1500, 3000, 6000] and set(rows["rule"]) == {"NAL-R"}
    assert rows.loc[[1000, 3000], "gain"].tolist() == pytest.approx(
        [19.4, 6 + 0.31 * (50 + 10 * np.log2(1.5)) - 2], abs=1e-3
    )


def test_a_severe_loss_names_nal_rp():
    rows = prescribe(audiogram(levels=[70, 80, 90, 100, 110, 110]))
    assert set(rows["rule"]) == {"NAL-RP"} and rows["gain"][0] == 30.2


def test_nothing_is_extrapolated_or_taken_from_a_no_response():
    rows = prescribe(audiogram(levels=[None, 30, 40, 50, "120+", 70])).set_index("frequency")
    assert rows.index[rows["gain"].isna()].tolist() == [250, 3000, 4000, 6000]
    assert (
        "outside the tested range" in rows.loc[250, "reason"] and rows.loc[3000, "reason"] == "no response at 4000 Hz"
    )
    assert prescribe(audiogram(levels=[20, 30, 40, "NR", 60, 70]))["gain"].isna().all()


@pytest.mark.parametrize("columns", [{"device": "implant", "aided": "no"}, {"aided": "yes"}, {"device": "hearing aid"}])
def test_an_implant_or_aided_thresholds_get_no_gain_and_no_grade(columns):
    rows, graded = prescribe(audiogram(**columns)), grades(check_audiograms(audiogram(**columns)))
    assert rows["gain"].isna().all() and rows["reason"].notna().all() and graded["grade"].isna().all()


def test_unaided_thresholds_are_used_beside_aided_ones_but_not_before_an_implant():
    both = pd.concat(
        [audiogram(device="hearing aid", aided="no"), audiogram(levels=[20] * 6, device="hearing aid", aided="yes")]
    )
    pd.testing.assert_frame_equal(prescribe(both), prescribe(audiogram()))
    later = pd.concat([audiogram(date="2020-01-01"), audiogram(date="2026-01-01", levels=[None] * 6, device="CI")])
    assert prescribe(later)["gain"].isna().all()


def test_grades_follow_who_2021():
    levels = {
        19: "normal",
        20: "mild",
        35: "moderate",
        50: "moderately severe",
        65: "severe",
        80: "profound",
        95: "complete",
    }
    rows = grades(check_audiograms(pd.concat([audiogram(str(level), levels=[level] * 6) for level in levels])))
    assert dict(zip(rows["average"], rows["grade"])) == levels
    assert "4000 Hz" in grades(check_audiograms(audiogram(levels=[20, 20, 20, 20, "NR", 20])))["reason"][0]
