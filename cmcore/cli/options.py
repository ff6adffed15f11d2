"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cmcore.cli.startup import keep_off_gpus
from cmcore.errors import InputError, quoted


def _reading(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)


def _analysis(name: str, metavar: str, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel="Analysis", show_default=False, **more)


Many = list[str] | None
Files = Annotated[list[Path], Argument(metavar="FILES", help="Trial tables or matrices, or folders of them.")]
Spec = Annotated[
    str, Option("--spec", metavar="NAME_OR_FILE", help="clinical, brief, implant, cohort, or a YAML file.")
]

Columns = Annotated[Many, _reading("--column", "ROLE=NAME", "The column that has a role, as in stimulus=C.")]
Labels = Annotated[Many, _reading("--label", "FROM=TO", "Respell a label, as in c=sh.")]
Only = Annotated[Many, _reading("--only", "COLUMN=VALUES", "Keep these trials, as in snr=0,quiet.")]
Exclude = Annotated[Many, _reading("--exclude", "COLUMN=VALUES", "Drop these trials.")]
Name = Annotated[str | None, _reading("--name", "PATTERN", 'What file or sheet names mean: "{patient}_{date}_{ear}".')]
DateOrder = Annotated[str | None, _reading("--date-order", "day|month", "Which comes first in 03/04/2026.")]
Values = Annotated[str | None, _reading("--values", "counts|percent", "What a matrix whose rows total 100 holds.")]
TokenRows = Annotated[str | None, _reading("--token-rows", "PATTERN", 'For a matrix of tokens: "{stimulus}_{talker}".')]
TrialsPerRow = Annotated[int | None, _reading("--trials-per-row", "N", "Turn a matrix of percentages into counts.")]
Encoding = Annotated[str | None, _reading("--encoding", "NAME", "The code page of text files, such as cp1250.")]

By = Annotated[str | None, _analysis("--by", "COLUMNS", "Keys in place of patient,date,ear,condition,snr.")]
Compare = Annotated[str | None, _analysis("--compare", "condition|date|ear", "What to compare.")]
Baseline = Annotated[str | None, _analysis("--baseline", "VALUE", "What the others are compared against.")]
Seed = Annotated[int | None, _analysis("--seed", "N", "The seed of the permutation tests (0 by default).")]
Features = Annotated[str | None, _analysis("--features", "NAME_OR_FILE", "A feature table, such as miller-nicely.")]
Reference = Annotated[
    list[Path] | None, _analysis("--reference", "FILES", "A reference group's trials: a file or folder.")
]
Device = Annotated[str | None, _analysis("--device", "cpu|gpu", "Where the statistics run.", callback=keep_off_gpus)]
Scheduler = Annotated[str | None, _analysis("--scheduler", "ADDRESS", "Send patients' data to this Dask cluster.")]


def pairs(given: Many, option: str) -> list[tuple[str, str]]:
    found = []
    for text in given or ():
        name, equals, value = text.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"{option}: got {quoted(text)}; expected NAME=VALUE.")
        found.append((name.strip(), value.strip()))
    return found


def filters(given: Many, option: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, values in pairs(given, option):
        found.setdefault(name, []).extend(value.strip() for value in values.split(","))
    return found


def proportion(text: str | None, option: str) -> float | None:
    """0.1 or 10%. A number over 1 can only be a percentage."""
    if text is None:
        return None
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        raise InputError(f"{option}: got {quoted(text)}; expected a proportion such as 0.1 or 10%.") from None
    return value / 100 if text.endswith("%") or abs(value) > 1 else value
