"""Keeps page one to one page, and a few lines from having a page to themselves, by setting that part smaller."""

from typing import Any

_SPARSE = 0.42  # a part's last page is pulled back if it is less full than this
_SMALLEST = 0.76
_SLACK = 0.975


def scales_for(pages: list[Any], scales: dict[int, float]) -> dict[int, float]:
    """Given pages that were laid out with some scales, those to try next. A part ends at the anchor `end-N`."""
    ends = sorted(
        (int(name.split("-")[1]), name.endswith("alone"), number, place[1] / page.height)
        for number, page in enumerate(pages)
        for name, place in page.anchors.items()
        if name.startswith("end-")
    )
    better, first = dict(scales), 0
    for part, alone, last, down in ends:
        full, spill = last - first, max(0.0, (down - 0.05) / 0.9)
        wanted = scales.get(part, 1) * _SLACK * (1 if alone else full) / max(full + spill, 1)
        if full and (alone or spill < _SPARSE):
            better[part] = max(wanted, _SMALLEST)
        first = last + 1
    return better


def stylesheet(scales: dict[int, float]) -> str:
    rules = [f".part-{part} {{ font-size: {scale:.0%} }}" for part, scale in scales.items()]
    rules += [f".part-{part} .chart {{ max-width: {scale:.0%} !important }}" for part, scale in scales.items()]
    return "".join(rules)
