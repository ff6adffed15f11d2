"""A page of charts for each of a cohort's hardest tokens."""

from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from cmcore import plots
from cmcore.errors import counted, listed
from cmcore.plots.responses import main_confusions
from cmcore.plots.style import series
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.cohort import hardest_items
from cmcore.report.context import Context, NotApplicable
from cmcore.report.figures import Panel, figure
from cmcore.roles import KEYS
from cmcore.spec.cohort_blocks import TokenPages

_MOST_MEMBERS = 400


@view.register
def _token_pages(block: TokenPages, context: Context) -> View:
    rows = context.table("clusters")
    unit, known = rows["unit"].iloc[0], set(rows["item"])
    wanted = block.items or hardest_items(context.table("token_summary"), unit, block.count)
    if missing := [item for item in wanted if item not in known]:
        raise NotApplicable(f"there is no {unit} {listed(missing)}")
    note = "Tokens have under 5 trials a row, so these pages are for whole sounds." if unit == "stimulus" else ""
    return {"pages": [_page(context, item) for item in wanted], "unit": unit, "unit_note": note}


def _page(context: Context, item: str) -> dict[str, Any]:
    def own(name: str) -> pd.DataFrame:
        table = context.table(name)
        table = table[table["item"] == item]
        return context.ordered(table) if "condition" in table else table

    def draw(panels: list[Panel], height: float, **options: Any) -> Markup:
        return figure(context, panels, height, **{"width": 180, "columns": min(len(panels), 2), **options})

    panels: list[Panel]
    members = own("cluster_members")
    bars = partial(plots.confusion_bars, responses=main_confusions(members))
    patterns = list(series(own("cohort_confusions").dropna(subset="snr"), "condition"))
    listeners = list(series(own("listener_confusions"), "condition"))
    page: dict[str, Any] = {"item": item, "snrs": listeners[0][1]["snrs"].fillna("").iloc[0]}
    if own("cohort_confusions")["snr"].nunique() > 1:
        page["unlike"] = not own("cohort_confusions")["common"].all()
        lines = main_confusions(own("cohort_confusions"), 3)
        panels = [partial(plots.confusion_pattern, rows, responses=lines) for _, rows, _ in patterns]
        page["patterns"] = draw(panels, 35, titles=[name for name, _, _ in patterns])
    panels = [
        partial(bars, rows, ["patient", "ear"], legend=n == min(len(listeners), 2) - 1)
        for n, (_, rows, _) in enumerate(listeners)
    ]
    page["bars"] = draw(panels, 38, titles=[name for name, _, _ in listeners], extra_right=17, margins=(12, 1, 5, 11))

    matched = own("clusters").query("matched")
    page["entropy"] = draw([partial(plots.entropy_chart, matched)], 39, width=87) if len(matched) else ""
    counts = list(series(own("curve_counts"), "condition"))
    page["conditions"] = [name for name, _, _ in counts]
    page["curves"] = list(zip(*(rows["curve"] for _, rows, _ in counts[:1]), *(rows["count"] for _, rows, _ in counts)))

    correct_share = members["share"] * members["correct"]
    by_row = correct_share.groupby([members[name] for name in KEYS], dropna=False, observed=True)
    members = members.assign(score=by_row.transform("max"))
    sizes = own("centroids").groupby("cluster")["members"].first()
    panels, titles = [partial(bars, own("centroids"), "cluster", legend=False)], ["Centroids"]
    for cluster, size in sizes.items() if sizes.max() <= _MOST_MEMBERS else ():
        rows = members[members["cluster"] == cluster].sort_values("score", ascending=False, kind="stable")
        panels.append(partial(_unlabelled, partial(bars, rows, KEYS, legend=False)))
        titles.append(f"{cluster}: {counted(size, 'row')}")
    page["clusters"] = draw(panels, 29, columns=5, titles=titles, shared_y=True, margins=(12, 1, 5, 5))

    page["mixtures"] = []
    for _, groups in own("response_groups").groupby("n_groups"):
        size = groups["n_groups"].iloc[0]
        weights = own("group_weights").query("n_groups == @size")
        panels = [partial(bars, groups, "group", legend=False)]
        if 2 <= size <= 4:
            ways = ["condition", "cluster"] if weights["condition"].nunique() > 1 else ["cluster"]
            panels += [partial(plots.plsi_simplex, weights, by=by) for by in ways]
        title = f"{size} groups" + (" (not converged)" if not groups["converged"].all() else "")
        page["mixtures"].append(draw(panels, 34, columns=3, titles=[title, "", ""], margins=(12, 6, 4.5, 4.5)))
    return page


def _unlabelled(panel: Panel, *, ax: Axes) -> None:
    panel(ax=ax)
    ax.set_xticks([])
