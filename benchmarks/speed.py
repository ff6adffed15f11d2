"""Times cmcore beside its peers in one run, and checks that their answers agree.

python -m benchmarks.speed [DATA_FOLDER] [--only PART] [--write-docs]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.core import core_rows
from benchmarks.docs import markdown, rewrite
from benchmarks.exports import export_rows
from benchmarks.gpu import gpu_command_rows, gpu_rows
from benchmarks.measuring import duration, process
from benchmarks.refusals import refusal_rows
from benchmarks.registry import batch_rows, registry_rows, report_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="for PLSI and k-means on real tokens")
    parser.add_argument(
        "--only",
        action="append",
        choices=("core", "registry", "report", "batch", "refusals", "exports", "gpu", "gpu-commands"),
    )
    parser.add_argument("--write-docs", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        parts = {"core": core_rows(options.data), "registry": registry_rows(folder), "report": report_rows(folder)}
        parts |= {"batch": batch_rows(folder), "gpu": gpu_rows(), "gpu-commands": gpu_command_rows(folder)}
        parts |= {"refusals": refusal_rows(folder), "exports": export_rows(folder)}
        for name in options.only or parts:
            if not (rows := list(parts[name])):
                print(f"{name}: no GPU was found.\n")
                continue
            text = markdown(pd.DataFrame(rows))
            if name == "core":
                loading, _ = process("-c", "import cmcore; cmcore.jackknife_it")
                _, peak = process(
                    "-c", "import cmcore, numpy; cmcore.jackknife_it(numpy.ones((50_000, 16, 16), int)).value.item(0)"
                )
                text += f"\nImporting takes {duration(loading)}. "
                text += f"A process that jackknifes 50,000 matrices peaks at {peak:.1f} GB.\n"
            print(text, flush=True)
            if options.write_docs:
                rewrite("performance.md", name, text)


if __name__ == "__main__":
    main()
