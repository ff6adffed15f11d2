"""The audiogram, drawn by ASHA's conventions, and the prescribed gain."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.path import Path

from cmcore.plots.style import NEW_AXES, chart, key, one_test, rules, unjoined
from cmcore.tables.wording import ear_name

_EARS: dict[object, dict[str, Any]] = {
    "R": {"color": "#c1121f", "marker": "o", "linestyle": "-"},
    "L": {"color": "#0050a0", "marker": "x", "linestyle": "--"},
}
_OTHER = {"color": "#3b3b3b", "marker": "s", "linestyle": ":"}
_CARET = Path([(-1, -0.5), (0, 0.5), (1, -0.5)])
# By ear, bone conduction and masking: △ □, < > and [ ].
_SYMBOLS: dict[tuple[object, ...], str | Path] = {
    ("R", False, True): "^",
    ("L", False, True): "s",
    ("R", True, False): Path([(0.5, 1), (-0.5, 0), (0.5, -1)]),
    ("L", True, False): Path([(-0.5, 1), (0.5, 0), (-0.5, -1)]),
    ("R", True, True): Path([(0.4, 1), (-0.4, 1), (-0.4, -1), (0.4, -1)]),
    ("L", True, True): Path([(-0.4, 1), (0.4, 1), (0.4, -1), (-0.4, -1)]),
}


def _style(ear: object) -> dict[str, Any]:
    return _EARS.get(ear, _OTHER) | {"markerfacecolor": "none", "markersize": 6, "markeredgewidth": 1.2}


def _frequency_axis(ax: Axes, lowest: float, highest: float) -> np.ndarray:
    octaves = 125 * 2.0 ** np.arange(np.floor(np.log2(lowest / 125)), np.ceil(np.log2(highest / 125)) + 1)
    ax.set_xticks(np.log2(octaves), [f"{hertz / 1000:g}k" if hertz >= 1000 else f"{hertz:g}" for hertz in octaves])
    ax.set_xlim(np.log2(octaves[0]) - 0.5, np.log2(octaves[-1]) + 0.5)
    ax.set_xlabel("Frequency (Hz)")
    return np.log2(octaves)


@chart
def audiogram(audiograms: pd.DataFrame, *, ax: Axes = NEW_AXES) -> None:
    """One patient's thresholds. A no-response is an arrow, and the line does not join it.

    Args:
        audiograms: Rows of `read_audiograms`.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several patients or dates raise a ValueError.

    Example:
        >>> rows = cmcore.read_audiograms("demo/audiograms.csv").query("patient == 'sim-1'")
        >>> figure = cmcore.plots.audiogram(rows)
    """
    one_test(audiograms, "patient")
    octaves = _frequency_axis(ax, min(125, audiograms["frequency"].min()), max(8000, audiograms["frequency"].max()))
    top = -20 if (audiograms["threshold"] < -10).any() else -10
    bottom = 140 if (audiograms["threshold"] > 120).any() else 130 if audiograms["no_response"].any() else 120
    ax.set(ylim=(bottom, top), yticks=range(0, bottom + 1, 20), ylabel="Hearing level (dB HL)", aspect=1 / 20)
    ax.spines[:].set_visible(True)
    rules(ax, range(0, bottom, 10))
    ax.plot(octaves.repeat(3), np.tile([top, bottom, np.nan], len(octaves)), color="#e2e2e2", lw=0.5, zorder=0)
    audiograms = audiograms.assign(
        conduction=audiograms.get("conduction", "air"), masked=audiograms.get("masked", False)
    )
    entries = []
    curves = audiograms.sort_values(["frequency", "masked"]).groupby(["ear", "conduction", "aided"], dropna=False)
    for (ear, conduction, aided), rows in sorted(curves, key=lambda curve: curve[0][0] != "R"):
        one_test(rows, "date")
        entries += _curve(ax, rows, ear, bone=conduction == "bone", aided=bool(aided))
    if audiograms["no_response"].any():
        entries.append((Line2D([], [], linestyle="none"), "↙↘ no response"))
    key(ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, handlelength=1.4)


def _curve(ax: Axes, rows: pd.DataFrame, ear: object, *, bone: bool, aided: bool) -> list[tuple[Line2D, str]]:
    """Draws one ear's thresholds of one kind, and gives their entries for the key."""
    style, side = _style(ear), {"R": -1, "L": 1}.get(str(ear), 0)
    rows = rows.assign(octave=np.log2(rows["frequency"].to_numpy(float)) + 0.16 * side * bone)
    if not bone:
        joined = rows.drop_duplicates("frequency", keep="last")  # the masked one, where there are both
        ax.plot(joined["octave"], joined["threshold"].mask(joined["no_response"]), **style)[0].set_marker("none")
    entries = []
    for masked, own in rows.groupby("masked"):
        marker = "D" if aided else _SYMBOLS.get((ear, bone, masked), _CARET if bone else style["marker"])
        levels = own["threshold"].fillna(70 if bone else 120)  # where audiometers commonly end
        points = ax.plot(own["octave"], levels, clip_on=False, **unjoined(style, marker=marker))[0]
        kinds = ["aided"] * aided + ["masked"] * bool(masked) + ["bone"] * bone
        entries.append((points, " ".join([(ear_name(str(ear)).split() or ["Threshold"])[0], *kinds])))
        for octave, level in zip(own["octave"][own["no_response"]], levels[own["no_response"]]):
            arrow = {"arrowstyle": "-|>", "color": style["color"], "shrinkA": 3, "shrinkB": 0, "mutation_scale": 6}
            ax.annotate("", (octave + 0.42 * side, level + 8.4), (octave, level), arrowprops=arrow)
    return entries


@chart
def prescribed_gain(prescription: pd.DataFrame, *, ax: Axes = NEW_AXES) -> None:
    """One patient's insertion gain against frequency.

    Args:
        prescription: Rows of `prescribe`.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several patients or dates raise a ValueError.

    Example:
        >>> rows = cmcore.prescribe(cmcore.read_audiograms("demo/audiograms.csv")).query("patient == 'sim-1'")
        >>> figure = cmcore.plots.prescribed_gain(rows)
    """
    one_test(prescription, "patient")
    _frequency_axis(ax, 250, 6000)
    entries = []
    for ear, rows in prescription.groupby("ear", dropna=False):
        one_test(rows, "date")
        entries.append((ax.plot(np.log2(rows["frequency"]), rows["gain"], **_style(ear))[0], ear_name(str(ear))))
    top = 10 * int(max(20, prescription["gain"].fillna(0).max()) // 10 + 1)
    ax.set(ylim=(-top / 20, top), yticks=range(0, top + 1, 10), ylabel="Insertion gain (dB)")
    rules(ax, range(0, top + 1, 10))
    key(ax, entries[::-1])
