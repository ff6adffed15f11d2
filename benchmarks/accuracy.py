"""Judges `estimate_it` against the jackknife, and exits with 1 if it misses a target.

The targets for the interval apply to every panel, and those for bias and RMSE to the main matrices.

python -m benchmarks.accuracy DATA_FOLDER [--write-docs]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.docs import DOCS, markdown, rewrite
from benchmarks.panel import fresh_panel, judge, main_panel

TRIALS = [5, 10, 20, 40]
MOST_BIAS = {5: 0.4, 10: 0.5}  # times the jackknife's; from 20 trials, under one point
MOST_ERROR = {5: 0.7, 10: 0.9, 20: 1.05, 40: 1.05}


def summary(name: str, results: pd.DataFrame) -> Iterator[dict[str, object]]:
    for trials, rows in results.groupby("trials"):
        mean = rows.mean(numeric_only=True)
        yield {
            "panel": f"{name} ({len(rows)})",
            "trials a row": trials,
            "bias": f"{100 * mean['bias']:.1f} ({100 * mean['jackknife_bias']:.1f})",
            "RMSE": f"{100 * mean['rmse']:.1f} ({100 * mean['jackknife_rmse']:.1f})",
            "RMSE ratio": f"{mean['rmse'] / mean['jackknife_rmse']:.2f}",
            "coverage": f"{mean['coverage']:.1%}",
            "worst coverage": f"{rows['coverage'].min():.1%}",
            "width / RMSE": f"{mean['width'] / mean['rmse']:.2f}",
        }


def misses(name: str, results: pd.DataFrame) -> Iterator[str]:
    for trials, rows in results.groupby("trials"):
        mean, worst = rows.mean(numeric_only=True), rows.loc[rows["coverage"].idxmin()]
        targets = {
            "mean coverage": mean["coverage"] >= 0.93,
            f"coverage of {worst['matrix']}, {worst['feature']}": worst["coverage"] >= 0.85,
            "width": mean["width"] <= 5 * mean["rmse"],
        }
        if name == "main, matrices":
            targets["bias"] = mean["bias"] <= (
                MOST_BIAS[trials] * mean["jackknife_bias"] if trials in MOST_BIAS else 0.01
            )
            targets["RMSE"] = mean["rmse"] <= MOST_ERROR[trials] * mean["jackknife_rmse"]
        yield from (f"{name}, {trials} trials a row: {target}" for target, met in targets.items() if not met)


def draw(results: pd.DataFrame) -> Figure:
    figure = Figure((9, 2.8), layout="constrained")
    for ax, (trials, rows) in zip(figure.subplots(1, len(TRIALS), sharey=True), results.groupby("trials")):
        ax.axhline(0, color="grey", lw=0.6)
        ax.plot(100 * rows["truth"], 100 * rows["jackknife_signed"], "x", color="#d55e00", ms=4, label="jackknife")
        ax.plot(100 * rows["truth"], 100 * rows["signed"], "o", color="#0072b2", ms=3, label="estimate_it")
        ax.set(title=f"{trials} trials a row", xlabel="True IT (%)")
    figure.axes[0].set_ylabel("Bias (points)")
    figure.axes[-1].legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--write-docs", action="store_true")
    options = parser.parse_args()
    results = {
        f"{name}, {kind}": judge(panel, TRIALS, options.replications, features=kind == "features")
        for name, panel in (("main", main_panel(options.data)), ("fresh", fresh_panel(options.data)))
        for kind in ("matrices", "features")
    }
    table = markdown(pd.DataFrame([row for name, rows in results.items() for row in summary(name, rows)]))
    print(table)
    print(
        pd.concat(results).nsmallest(10, "coverage")[["matrix", "feature", "trials", "signed", "coverage"]].to_string()
    )
    if options.write_docs:
        rewrite("estimate.md", "accuracy", table)
        draw(pd.concat([results["main, matrices"], results["fresh, matrices"]])).savefig(DOCS / "estimate.png", dpi=110)
    if missed := [text for name, rows in results.items() for text in misses(name, rows)]:
        raise SystemExit("Missed:\n" + "\n".join(missed))


if __name__ == "__main__":
    main()
