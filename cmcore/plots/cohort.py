"""Charts of a whole cohort."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cmcore.plots import style
from cmcore.plots.style import GREY, NEW_AXES, chart, short
from cmcore.sounds.alphabets import in_phonetic_order

_MOST_NAMED = 14
_ARROW_FILLS = {
    "↓↓": "#10274f",
    "↓↑": "#2f6ea8",
    "↑↓": "#9fc9e8",
    "↑↑": "#d9822b",
    "tied": "#e4e4e4",
    "no error": "white",
}


def ear_names(rows: pd.DataFrame) -> pd.Series:
    return (rows["patient"].fillna("") + " " + rows["ear"].fillna("")).str.strip()


def _diagonal(ax: Axes, top: float, rows: pd.DataFrame, measure: str) -> None:
    style.one_test(rows, "baseline", "against")
    ax.plot([0, top], [0, top], color=GREY, lw=0.6)
    ax.set(xlim=(0, top), ylim=(0, top), aspect=1)
    ax.set(
        xlabel=f"{measure}, {short(rows['baseline'].iloc[0])}", ylabel=f"{measure}, {short(rows['against'].iloc[0])}"
    )


@chart
def error_curves(
    curves: pd.DataFrame, *, ax: Axes = NEW_AXES, legend: bool = True, ears: list[str] | None = None
) -> None:
    """Each ear's error against SNR in one condition.

    Args:
        curves: Rows of the `curves` table.
        legend: Whether to name the ears.
        ears: Names such as "007 L", whose order fixes their looks.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several conditions raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "curves")["curves"].query("condition == 'flat'")
        >>> figure = cmcore.plots.error_curves(rows)
    """
    style.one_test(curves, "test", "condition")
    rows = curves[curves["snr"].notna()].sort_values("snr")
    places, names = style.snr_axis(ax, rows["snr"]), ears or sorted(set(ear_names(rows)))
    if rows.duplicated(["patient", "ear", "date", "snr", "level"]).any():
        raise ValueError("This chart shows one line for each ear, and the rows have several. Select one group first.")
    split = rows["level"].where(rows.duplicated(["patient", "ear", "date", "snr"], keep=False))
    for (name, *_), own in rows.groupby([ear_names(rows), "date", split], dropna=False):
        look = (
            style.look(names.index(str(name)))
            if len(names) <= _MOST_NAMED
            else {"color": GREY, "lw": 0.4, "marker": "."}
        )
        x, errors = own["snr"].map(places), 100 * (1 - own["score"])
        style.joined_points(ax, x, errors, own["common"], look | {"markersize": 3}, own["estimated"])
    style.percent_axis(ax, "Error (%)")
    if legend and len(names) <= _MOST_NAMED:
        entries = [(ax.plot([], [], **style.look(number))[0], short(name, 10)) for number, name in enumerate(names)]
        style.key(ax, entries, loc="upper left", bbox_to_anchor=(1, 1.05), labelspacing=0.2)


@chart
def condition_scatter(changes: pd.DataFrame, *, ax: Axes = NEW_AXES) -> None:
    """Each ear's matched error in the baseline against the other condition.

    Args:
        changes: Rows of the `changes` table.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several pairs of conditions raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "changes")["changes"]
        >>> figure = cmcore.plots.condition_scatter(rows)
    """
    rows = changes[(changes["unit"] == "ear") & changes["verdict"].notna()]
    x, y = (100 * (1 - rows[f"score_{side}"]) for side in ("baseline", "against"))
    _diagonal(ax, min(100, 20 * (max(x.max(), y.max()) // 20 + 1)), rows, "Error (%)")
    entries = []
    for name, marks, fill in (("better", "v", "#0072b2"), ("worse", "^", "#d55e00"), ("no clear change", "o", "white")):
        if (own := rows["verdict"] == name).any():
            entries.append((ax.plot(x[own], y[own], marks, color="#3b3b3b", mfc=fill, ms=5, mew=0.6)[0], name))
    if len(rows) <= _MOST_NAMED:
        points = list(zip(x, y))
        for number, ((left, height), name) in enumerate(zip(points, ear_names(rows))):
            crowded = any(abs(left - a) < 6 and abs(height - b) < 3 for a, b in points[:number])
            side = 1 if height < left else -1
            ax.annotate(
                short(name, 10),
                (left, height),
                (4 * side, 4 if crowded else -2),
                textcoords="offset points",
                size=6,
                ha="left" if side > 0 else "right",
            )
    style.key(ax, entries, loc="upper left")


@chart
def chance_bars(shares: pd.DataFrame, *, ax: Axes = NEW_AXES) -> None:
    """The share in each category beside what shuffling gives.

    Args:
        shares: Rows of the `arrows` or `move_shares` table.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several pairs of conditions raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "arrows")["arrows"]
        >>> figure = cmcore.plots.chance_bars(rows)
    """
    style.one_test(shares, "baseline", "against")
    x = np.arange(len(shares))
    seen = ax.bar(x - 0.19, 100 * shares["share"], 0.38, color="#2f6ea8")
    chance = ax.bar(x + 0.19, 100 * shares["chance_share"], 0.38, color="#e4e4e4", ec=GREY, lw=0.5)
    for bars in (seen, chance):
        ax.bar_label(bars, fmt="{:.0f}", size=6.5)
    ax.set_xticks(x, shares["arrow" if "arrow" in shares else "move"])
    ax.set(ylabel="Share (%)", ymargin=0.15)
    style.key(ax, [(seen, "observed"), (chance, "conditions shuffled")])


@chart
def arrow_counts(counts: pd.DataFrame, *, ax: Axes = NEW_AXES, legend: bool = True) -> None:
    """The arrow categories of each ear, stimulus or token.

    Args:
        counts: Rows of the `arrow_counts` table.
        legend: Whether to give the key.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several pairs of conditions or kinds of item raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "arrow_counts")["arrow_counts"].query("by == 'ear'")
        >>> figure = cmcore.plots.arrow_counts(rows)
    """
    style.one_test(counts, "baseline", "against", "by")
    table = counts.pivot(index="item", columns="arrow", values="count").reindex(columns=list(_ARROW_FILLS)).fillna(0)
    table = table if counts["by"].iloc[0] == "ear" else table.loc[in_phonetic_order(table.index)]
    below, entries = table.cumsum(axis=1) - table, []
    for arrow, fill in _ARROW_FILLS.items():
        entries.append((ax.bar(range(len(table)), table[arrow], 0.8, below[arrow], color=fill, ec=GREY, lw=0.3), arrow))
    style.label_axis(ax, table.index.tolist())
    ax.set_ylabel("Token-ear pairs")
    style.key(ax, entries if legend else [], loc="lower right", bbox_to_anchor=(1, 1), ncols=6, handlelength=1)


@chart
def token_differences(token_errors: pd.DataFrame, *, ax: Axes = NEW_AXES) -> None:
    """The mean error of every token of each stimulus at one SNR.

    Args:
        token_errors: Rows of the `token_errors` table.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several SNRs raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "token_errors")["token_errors"].query("snr == 6")
        >>> figure = cmcore.plots.token_differences(rows)
    """
    style.one_test(token_errors, "snr")
    order = token_errors.groupby("stimulus")["error"].mean().sort_values(kind="stable").index.tolist()
    conditions, entries = list(style.series(token_errors, "condition")), []
    for number, (name, rows, look) in enumerate(conditions):
        shift = 0.6 * ((number + 0.5) / len(conditions) - 0.5)
        spans = 100 * rows.groupby("stimulus")["error"].agg(["min", "max"])
        style.whiskers(ax, spans.index.map(order.index) + shift, spans["min"], spans["max"], look["color"])
        points = style.unjoined(look, markersize=3, markerfacecolor="white")
        entries.append((ax.plot(rows["stimulus"].map(order.index) + shift, 100 * rows["error"], **points)[0], name))
    style.label_axis(ax, order)
    style.percent_axis(ax, "Error (%)")
    style.key(ax, entries)


@chart
def angle_scatter(angles: pd.DataFrame, statistic: str = "mean", *, ax: Axes = NEW_AXES) -> None:
    """Each token's angle to the correct answer, in one condition against the other.

    Args:
        angles: Rows of the `angles` table.
        statistic: "mean" or "sd".
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several pairs of conditions raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "angles")["angles"]
        >>> figure = cmcore.plots.angle_scatter(rows, "sd")
    """
    _diagonal(ax, 90 if statistic == "mean" else 65, angles, "Mean (°)" if statistic == "mean" else "SD (°)")
    ax.plot(
        angles[f"{statistic}_baseline"],
        angles[f"{statistic}_against"],
        "o",
        color="#0072b2",
        mfc="none",
        ms=3.5,
        clip_on=False,
    )
