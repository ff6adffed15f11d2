"""Keeps a measured table in one place in the docs."""

from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy().tolist()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def rewrite(page: str, name: str, text: str) -> None:
    """Replaces what stands between a page's `<!-- name -->` and `<!-- end -->`."""
    before, start, rest = (DOCS / page).read_text("utf-8").partition(f"<!-- {name} -->\n")
    if not start:
        raise SystemExit(f"docs/{page} has no place for {name}")
    (DOCS / page).write_text(before + start + text + rest[rest.index("<!-- end -->") :], "utf-8")
