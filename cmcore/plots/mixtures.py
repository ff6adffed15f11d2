"""PLSI's weights on a triangle or a tetrahedron."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cmcore.plots import style
from cmcore.plots.style import GREY, NEW_AXES, chart

# The tetrahedron is seen in parallel projection, with its edge from corner 1 to corner 3 at the back.
_CORNERS = {
    2: np.array([[0, 0.4], [1, 0.4]]),
    3: np.array([[0, 0], [1, 0], [0.5, 0.866]]),
    4: np.array([[0, 0.2], [0.62, 0], [1, 0.3], [0.48, 0.9]]),
}


@chart
def plsi_simplex(weights: pd.DataFrame, *, ax: Axes = NEW_AXES, by: str = "condition") -> None:
    """Each row of one item as a mixture of 2 to 4 PLSI groups.

    Args:
        weights: Rows of the `group_weights` table.
        by: "condition" or "cluster", which marks the points.
        ax: Where to draw. By default, a new figure.

    Returns:
        The figure. Rows of several items or numbers of groups raise a ValueError.

    Example:
        >>> rows = cmcore.analyze(trials, "group_weights")["group_weights"].query("item == 'f1_sa' and n_groups == 3")
        >>> figure = cmcore.plots.plsi_simplex(rows)
    """
    style.one_test(weights, "item", "n_groups")
    size = weights["n_groups"].iloc[0]
    if size not in _CORNERS:
        raise ValueError(f"A simplex can show 2 to 4 groups; got {size}.")
    corners = _CORNERS[size]
    for first, second in itertools.combinations(range(size), 2):
        hidden = size == 4 and (first, second) == (0, 2)
        ax.plot(*corners[[first, second]].T, color=GREY, lw=0.6, ls="--" if hidden else "-")
    for number, corner in enumerate(corners):
        outward = corner - corners.mean(0)
        x, y = corner + 0.09 * outward / np.hypot(*outward)
        ax.text(x, y, str(number + 1), ha="center", va="center", weight="bold")
    entries = []
    for name, rows, look in style.series(weights, by):
        points = np.unique((rows["weight"].to_numpy().reshape(-1, size) @ corners).round(3), axis=0)
        entries.append((ax.plot(*points.T, **(style.unjoined(look, mfc="none", ms=3.5)))[0], name))
    ax.set(xlim=(-0.14, 1.95), ylim=(-0.14, 1.04), aspect=1)
    ax.set_axis_off()
    style.key(ax, entries, loc="upper left", bbox_to_anchor=(0.6, 1.02), handlelength=1, labelspacing=0.2)
