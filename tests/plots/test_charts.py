import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cmcore
from cmcore import plots
from cmcore.tables.audiograms import check_audiograms
from tests.listeners import audiogram, patient


def test_the_audiogram_follows_ashas_conventions():
    rows = check_audiograms(pd.concat([audiogram(), audiogram(ear="L", levels=[10, 20, "NR", 40, 50, 60])]))
    ax = plots.audiogram(rows).axes[0]
    lines = {line.get_marker(): line for line in ax.lines if line.get_linestyle() != "None"}
    assert (lines["o"].get_color(), lines["x"].get_color()) == ("#c1121f", "#0050a0")
    assert np.isnan(lines["x"].get_ydata()[2]) and ax.get_ylim()[1] == -10 < ax.get_ylim()[0]
    ax.apply_aspect()
    octave, level = np.diff(ax.transData.transform([(10, 0), (11, 20)]), axis=0)[0]
    assert octave == pytest.approx(-level)
    (arrow,) = ax.texts
    assert arrow.xy[0] > arrow.xyann[0] and arrow.xy[1] > arrow.xyann[1]  # down and to the right, for the left ear


def test_a_chart_draws_on_the_axes_given_and_its_series_differ_in_grey():
    curves, figure = cmcore.analyze(patient(), "curves")["curves"], Figure()
    assert plots.snr_curve(curves.query("ear == 'L'"), ax=figure.subplots()) is figure
    lines = [line for line in figure.axes[0].lines if line.get_marker() != "None"]
    assert len({(line.get_marker(), line.get_linestyle()) for line in lines}) == 2
    np.testing.assert_allclose(lines[0].get_ydata(), 100 * curves.query("ear == 'L' and condition == 'flat'")["score"])
    with pytest.raises(ValueError, match="one ear at a time"):
        plots.snr_curve(curves)


def test_a_label_is_never_taken_for_mathematics():
    trials = patient(ears="L", conditions=[("flat", 0.6)], snrs=[0]).replace({"p": r"$\nope$"})
    figure = plots.heat_map(cmcore.analyze(trials, "confusions")["confusions"])
    figure.savefig(io.BytesIO(), format="png")
    assert r"$\nope$" in [label.get_text() for label in figure.axes[0].get_yticklabels()]
