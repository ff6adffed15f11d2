"""Measures text, and names points without printing one name over another."""

import itertools
import warnings
from collections.abc import Iterable
from functools import lru_cache

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_DISTANCES = (4, 10, 17, 25)  # in points. From the second on, a line leads to the name


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, weight: str = "normal") -> float:
    """In points, of the widest line."""
    font = FontProperties(family="DejaVu Sans", size=size, weight=weight)
    with warnings.catch_warnings(action="ignore"):  # of a letter that the page will find in another font
        return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))


def size_of(ax: Axes) -> tuple[float, float]:
    """The width and the height of some axes, in points."""
    ax.apply_aspect()
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def name_points(ax: Axes, points: Iterable[tuple[float, float, str]], size: float = 6.5) -> None:
    """Names each point in the nearest free place, in order. One that has no room stays unnamed.

    Call it last, once the limits are set and any other text is drawn.
    """
    width, height = size_of(ax)
    to_points = ax.transData + ax.transAxes.inverted()
    named = list(points)
    places = [to_points.transform((x, y)) * (width, height) for x, y, _ in named]
    taken = [Bbox.from_bounds(across - 2, up - 2, 4, 4) for across, up in places]
    for text in ax.texts:
        corners = ax.transAxes.inverted().transform(text.get_window_extent().get_points())
        taken.append(Bbox(corners * (width, height)))
    for (x, y, name), (across, up) in zip(named, places):
        wide, tall = text_width(name, size) + 1, 1.2 * size
        for distance, (right, above) in itertools.product(_DISTANCES, _SIDES):
            shift = right * (distance + wide / 2), above * (distance - 1 + tall / 2)
            box = Bbox.from_bounds(across + shift[0] - wide / 2, up + shift[1] - tall / 2, wide, tall)
            inside = box.x0 >= 0 and box.y0 >= 0 and box.x1 <= width and box.y1 <= height
            if inside and not box.count_overlaps(taken):
                ax.annotate(name, (x, y), shift, textcoords="offset points", size=size, ha="center", va="center")
                if distance > _DISTANCES[0]:
                    near = (across + right * distance) / width, (up + above * (distance - 1)) / height
                    end = to_points.inverted().transform(near)
                    ax.plot([x, end[0]], [y, end[1]], color="#9a9a9a", lw=0.4, zorder=1, scalex=False, scaley=False)
                taken.append(box)
                break
