"""Lays charts out at their printed size, and turns them into SVG for the page."""

import io
import re
import warnings
from collections.abc import Callable, Sequence

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from cmcore.plots.style import house_style
from cmcore.report.context import Context

Panel = Callable[..., object]  # called with ax=
_WIDTHS = {"full": 180, "half": 87}
_MM = 1 / 25.4


def figure(
    context: Context,
    panels: Sequence[Panel],
    height: float,
    *,
    columns: int | None = None,
    width: float | None = None,
    margins: tuple[float, float, float, float] = (12, 3, 5.5, 9),
    titles: Sequence[str] = (),
    shared_y: bool = False,
    extra_right: float = 0,
) -> Markup:
    """A grid of panels. Sizes are in mm, `height` is a row's, and margins are left, right, top and bottom.

    Fixed margins stand in for a layout engine, which would draw every chart twice.
    """
    columns = columns or len(panels)
    width, rows = width or _WIDTHS[context.block.width], -(-len(panels) // columns)
    (left, right, top, bottom), total = margins, rows * height
    inset = left - 2 if shared_y else 0  # the one y axis has the left margin to itself
    cell = (width - extra_right - inset) / columns
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # text stays text, and the page finds a font for it
        canvas = Figure((width * _MM, total * _MM))
        for number, panel in enumerate(panels):
            row, column = divmod(number, columns)
            x, y = column * cell + left, (rows - 1 - row) * height + bottom
            ax = canvas.add_axes(
                (x / width, y / total, (cell + inset - left - right) / width, (height - top - bottom) / total)
            )
            panel(ax=ax)
            if shared_y and column:
                ax.yaxis.set_visible(False)
            if titles:
                ax.text(0, 1.05, titles[number], transform=ax.transAxes, weight="bold", va="bottom")
            _fix_labels(ax, margins, width, total)
        if ending := context.job.layout.figures:
            name = f"{len(context.figures) + 1:02}_{context.block.kind}.{ending}"
            context.figures[name] = _file(canvas, ending)
        text = io.StringIO()
        FigureCanvasSVG(canvas).print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return _inline(text.getvalue())


def _fix_labels(ax: Axes, margins: tuple[float, float, float, float], width: float, height: float) -> None:
    """Puts axis labels at the margins, which saves measuring every tick."""
    ax.apply_aspect()
    box = ax.get_position()
    ax.yaxis.set_label_coords(-7.5 / (box.width * width), 0.5)
    ax.xaxis.set_label_coords(0.5, -(margins[3] - 4) / (box.height * height))


def _file(canvas: Figure, ending: str) -> bytes:
    data = io.BytesIO()
    metadata = {"CreationDate": None} if ending == "pdf" else {"Date": None}
    canvas.savefig(data, format=ending, bbox_inches="tight", pad_inches=0.03, metadata=metadata)
    return data.getvalue()


def _inline(svg: str) -> Markup:
    """matplotlib has escaped all text. Groups that only give a name go: they would repeat, and slow the PDF."""
    kept: list[bool] = []

    def group(tag: re.Match[str]) -> str:
        if tag[0] == "</g>":
            return tag[0] if kept.pop() else ""
        attributes = re.sub(r' id="[^"]*"', "", tag[1])
        if not attributes.endswith("/"):
            kept.append(bool(attributes))
        return f"<g{attributes}>" if attributes.strip("/") else ""

    svg = re.sub(r"<g((?: [^>]*)?/?)>|</g>", group, svg[svg.index("<svg") :])
    # matplotlib's one style rule, for every element, would apply to the whole page.
    svg = re.sub(r"<defs><style.*?</style></defs>", "", re.sub(r">\s+<", "><", svg), count=1)
    return Markup(svg.replace("<svg", '<svg role="img" stroke-linejoin="round"', 1))
