import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cmcore
from cmcore import InputError, analyze
from cmcore.analysis.catalogue import PATIENT_TABLES
from tests.listeners import IOWA, SOUNDS, from_counts, iowa, listen, patient, two_sittings


def table(trials, name, **options):
    return analyze(trials, name, **options)[name]


def test_information_has_the_cores_values_for_the_iowa_patient():
    row, estimate = (
        table(cmcore.read_trials(IOWA / "patient.csv"), "information").iloc[0],
        cmcore.estimate_it(iowa("patient")),
    )
    assert (row["trials"], row["stimuli"], row["score"], row["chance"]) == (120, 10, 27 / 120, 0.1)
    assert row[["it_raw", "it_jackknife"]].tolist() == pytest.approx([0.297090, 0.180509], abs=2e-6)
    assert row[["it", "it_low", "it_high"]].tolist() == pytest.approx(
        np.array([estimate.value, estimate.low, estimate.high]), abs=1e-5
    )
    assert row[["score_low", "score_high"]].tolist() == pytest.approx(
        stats.binomtest(27, 120).proportion_ci(), abs=1e-6
    )


def test_a_missing_or_unsafe_it_has_its_reason():
    single, few = (
        table(from_counts([[3, 1]]), "information").iloc[0],
        table(from_counts([[3, 1], [0, 4]]), "information").iloc[0],
    )
    assert np.isnan(single["it"]) and "two different stimuli" in single["note"]
    assert few["few_trials"] and "too few trials" in few["note"]


def test_a_no_response_is_an_error_in_a_column_of_its_own():
    tables = analyze(from_counts([[6, 0, 2], [0, 4, 4]], ["p", "m", None]))
    assert tables["information"].loc[0, ["trials", "score", "no_response_share"]].tolist() == [16, 10 / 16, 6 / 16]
    assert tables["confusions"].set_index("response").loc[np.nan, "count"].sum() == 6


def test_confusions_outside_the_usual_groups_are_marked():
    rows = table(from_counts([[5, 2, 1]], ["p", "t", "m"]), "confusions").set_index("response")
    assert rows["unusual"].to_dict() == {"m": True, "p": False, "t": False} and rows.loc["t", "share"] == 0.25


def test_by_replaces_the_keys_and_can_name_any_column():
    trials = pd.concat([patient("1").assign(Masker="babble"), patient("2").assign(Masker="babble")])
    pooled = table(trials, "information", by="condition,masker")
    assert pooled.columns[:2].tolist() == ["condition", "Masker"] and "patient" not in pooled
    assert pooled["trials"].tolist() == [1280, 1280]
    assert set(table(trials, "tokens", by="patient")["audibility"]) == {"undetermined"}  # SNRs are never pooled for it
    with pytest.raises(InputError, match='no column "maskr"'):
        analyze(trials, by="maskr")


def test_an_adaptive_track_is_one_result_with_no_snr():
    trials = listen(np.random.default_rng(0), 0.7).assign(snr=np.arange(160) / 10)
    assert table(trials, "information")["snr"].isna().tolist() == [True]
    assert table(trials, "information", by="patient")["trials"].tolist() == [160]


def test_two_sittings_give_a_fair_score_and_it_from_the_first():
    trials = two_sittings(np.random.default_rng(0), np.linspace(0.3, 1, 16), (1, 2, 5, 6, 6), tokens=4)
    row, first = (table(frame, "information").iloc[0] for frame in (trials, trials[trials["sitting"] == 1]))
    fair = (trials["stimulus"] == trials["response"]).groupby([trials["token"], trials["sitting"]]).mean().mean()
    assert row["score"] == pytest.approx(fair) and row["it"] == first["it"] and pd.isna(row["note"])
    unmarked = table(trials.drop(columns="sitting"), "information").iloc[0]
    assert unmarked["score"] < fair - 0.04 and "sitting column" in unmarked["note"]


def test_features_collapse_both_axes():
    rows = table(
        from_counts(np.kron([[3, 1], [0, 4]], np.full((2, 2), 5)), ["p", "t", "b", "d"]), "features"
    ).set_index("feature")
    assert rows.loc[["voicing", "place"], "it_raw"].tolist() == pytest.approx([0.548795, 0], abs=1e-5)
    assert np.isnan(rows.loc["manner", "it"]) and "one class" in rows.loc["manner", "note"]


def test_a_stimulus_without_features_withholds_them_until_it_is_mapped():
    withheld = table(cmcore.read_trials(IOWA / "patient.csv"), "features")
    assert withheld["it_raw"].isna().all() and withheld["note"].str.contains("known for c").all()
    assert table(cmcore.read_trials(IOWA / "patient.csv", labels={"c": "sh"}), "features")["it"].notna().all()


def test_silence_that_looks_like_information_is_also_measured_without():
    row = (
        table(from_counts([[20, 20, 0], [5, 5, 30]], ["p", "b", None]), "features").set_index("feature").loc["voicing"]
    )
    assert row["no_response_share"] == 0.375 and row["it_low"] > 0.2 and row["it_answered_low"] == 0


def test_vowels_and_other_languages_get_their_own_features(write):
    assert table(from_counts(10 * np.eye(3), ["heed", "had", "hood"]), "features")["feature"].tolist() == [
        "height",
        "backness",
        "tenseness",
    ]
    trials, own = (
        from_counts(np.kron(np.eye(2), np.full((2, 2), 9)), ["ба", "да", "па", "та"]),
        write("звук,звонкость,место\nба,1,губы\nда,1,зубы\nпа,0,губы\nта,0,зубы\n"),
    )
    assert table(trials, "features", features=own)["it_raw"].tolist() == pytest.approx([1, 0], abs=1e-5)
    steps = table(trials, "sinfa", features=own)
    assert steps["feature"].tolist() == ["звонкость", "remainder"] and steps["bits"].tolist() == pytest.approx(
        [1, 0], abs=1e-5
    )


def test_a_token_has_its_error_entropy_and_angle():
    row = table(from_counts([[6, 3, 1], [0, 5, 0]]), "tokens").iloc[0]
    assert (row["token"], row["trials"], row["error"]) == ("p", 10, 0.4)
    assert row["entropy"] == pytest.approx(stats.entropy([6, 3, 1], base=2), abs=1e-6)
    assert row["angle_degrees"] == pytest.approx(
        np.degrees(float(cmcore.hellinger_angle([6, 3, 1], [1, 0, 0]))), abs=1e-4
    )
    assert row[["error_low", "error_high"]].tolist() == pytest.approx(stats.binomtest(4, 10).proportion_ci(), abs=1e-6)


def test_audibility_has_three_states():
    counts = np.c_[10 * np.eye(16), np.zeros(16)]
    counts[0], counts[1], counts[2], counts[3] = np.r_[[1] * 10, [0] * 7], np.roll(counts[1], 1), 0, 0
    counts[2, [2, 16]], counts[3, 3] = (4, 6), 1
    states = table(from_counts(counts, [*SOUNDS, None]), "tokens").set_index("token")["audibility"]
    assert states[SOUNDS[:5]].tolist() == ["inaudible", "audible", "inaudible", "undetermined", "audible"]


def test_the_audibility_p_value_matches_its_exact_value():
    # Two answers, each half of all: four alike happen 2 × (1/2)⁴ of the time.
    assert table(from_counts(4 * np.eye(2)), "tokens")["p_value"].tolist() == pytest.approx([0.125] * 2, abs=0.025)


@pytest.mark.parametrize("trials", [2, 5, 10])
def test_guessers_and_fixed_answers_are_not_called_audible(trials):
    random = np.random.default_rng(trials)
    frame = pd.concat([listen(random, 1, trials, 4, patient=str(n)) for n in range(40)])
    for shares in (None, np.r_[0.5, 0.25, [0.25 / 14] * 14]):
        guessed = table(frame.assign(response=random.choice(SOUNDS, len(frame), p=shares)), "tokens")
        assert (guessed["audibility"] == "audible").mean() <= 0.05
    for answer in ("p", None):
        assert "audible" not in set(table(frame.head(64 * trials).assign(response=answer), "tokens")["audibility"])


def test_a_curve_is_about_the_sounds_of_its_headline():
    random, skill = np.random.default_rng(0), np.r_[[1] * 12, [0] * 4]
    tests = [
        listen(random, skill, snr=snr).query("stimulus in @SOUNDS[:@kept]")
        for snr, kept in ((np.inf, 16), (6, 12), (-12, 3))
    ]
    assert table(pd.concat(tests), "information")["score"].tolist() == [1, 1, 0.75]
    curve = table(pd.concat(tests), "curves")
    assert curve[["stimuli", "common", "estimated"]].to_numpy().tolist() == [
        [3, False, False],
        [16, True, True],
        [16, True, False],
    ]
    assert curve["score"].tolist() == [1, 0.75, 0.75]


def test_a_dropped_sound_falls_faster_than_those_that_were_played():
    quiet, noise = from_counts([[80, 20], [60, 40]], snr=np.inf), from_counts([[20, 80]], snr=0)
    point = table(pd.concat([quiet, noise]), "curves").iloc[0]
    # The first sound keeps a quarter of its score, so the second keeps an eighth of its 40%.
    assert point["score"] == pytest.approx((0.2 + 0.05) / 2, abs=1e-3)
    assert point["score_high"] - point["score"] == pytest.approx(1.96 * np.hypot(1.375 * 0.02, 0.05), abs=2e-3)


def test_a_patient_has_the_same_results_alone_as_in_any_batch():
    own = pd.concat([patient("m", date="2026-01-05"), patient("m", 1, date="2026-03-02")]).assign(level="65 dBA")
    other = listen(
        np.random.default_rng(1),
        0.5,
        sounds=["aa", "zz", "P"],
        patient="a",
        condition="NAL-R",
        snr=3,
        date="2025-01-01",
    )
    names = [name for name in PATIENT_TABLES if not name.startswith(("reference", "word", "phonemes"))]
    alone, together = (
        analyze(own, names),
        analyze(pd.concat([other, patient("z", 2), own.sample(frac=1, random_state=0)]), names),
    )
    for name in names:
        assert len(alone[name])
        pd.testing.assert_frame_equal(
            together[name].query("patient == 'm'").reset_index(drop=True), alone[name], atol=1e-5
        )
