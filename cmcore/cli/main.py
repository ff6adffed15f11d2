"""The `cmcore` command. Each command imports what it needs when it runs, so that help is quick."""

import os
import sys
from collections.abc import Sequence
from importlib.resources import files as resources
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cmcore.cli import options as shared
from cmcore.cli.console import print_table, progress, say, show_notes
from cmcore.cli.startup import prepare
from cmcore.errors import FLAGS, InputError, RenderError, choices, quoted
from cmcore.spec.built_in import BUILT_IN_SPECS
from cmcore.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cmcore {__version__}")
        raise typer.Exit


@app.callback()
def cmcore(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn a listener's confusions into statistics and a clinical report.

    Exit status: 0 done, 1 some patients failed, 2 bad input.
    """


@app.command()
def report(
    files: shared.Files,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write to.")],
    audiograms: Annotated[list[Path] | None, Option(metavar="FILE", help="Audiograms, for the grade and gain.")] = None,
    patients: Annotated[list[Path] | None, Option(metavar="FILE", help="Names and the like, for the header.")] = None,
    spec: shared.Spec = "clinical",
    templates: Annotated[Path | None, Option(metavar="DIR", help="Templates that override the built-in ones.")] = None,
    formats: Annotated[shared.Many, Option("--format", metavar="pdf|html", help="Both by default.")] = None,
    figures: Annotated[str | None, Option(metavar="svg|pdf", help="Also save each figure as a file.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Processes that render. All cores by default.")] = None,
    column: shared.Columns = None,
    label: shared.Labels = None,
    only: shared.Only = None,
    exclude: shared.Exclude = None,
    name: shared.Name = None,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
    values: shared.Values = None,
    token_rows: shared.TokenRows = None,
    trials_per_row: shared.TrialsPerRow = None,
    by: shared.By = None,
    compare: shared.Compare = None,
    baseline: shared.Baseline = None,
    seed: shared.Seed = None,
    features: shared.Features = None,
    reference: shared.Reference = None,
    device: shared.Device = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Write a PDF and an HTML report for each patient, or one for a cohort."""
    given = dict(locals())
    from cmcore.cli.reading import read
    from cmcore.files.audiograms import load_audiograms
    from cmcore.files.patients import load_patients
    from cmcore.workflow.executors import dask_executor
    from cmcore.workflow.jobs import Inputs
    from cmcore.workflow.reports import FORMATS, Output, run_reports

    reading = read(files, given)
    inputs = Inputs(
        reading.trials,
        reading.without_dropped(load_audiograms(audiograms, reading.options)) if audiograms else None,
        reading.without_dropped(load_patients(patients, reading.options)) if patients else None,
        reading.reference,
    )
    with dask_executor(scheduler) as executor, progress("Reports") as update:
        how = Output(
            output, formats or FORMATS, figures, templates, executor, jobs, update, reading.paths, new_process=True
        )
        status = run_reports(inputs, reading.spec, reading.settings, how)
    _conclude(status, output)


def _conclude(status: Any, output: Path) -> None:
    failed = status[status["status"] == "failed"]
    for row in failed.fillna({"patient": "the report"}).itertuples():
        say(f"Failed for {quoted(row.patient)}: {row.error}")
    written = len(status) - len(failed)
    say(
        f"Wrote {written:,} report{'s' if written != 1 else ''} to {output}"
        + (f", and {len(failed):,} failed." if len(failed) else ".")
    )
    if len(failed):
        raise typer.Exit(1)


@app.command()
def analyze(
    files: shared.Files,
    table: Annotated[
        shared.Many, Option(metavar="NAME", help="information, confusions, features, tokens, changes…")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Write files, and print nothing.")
    ] = None,
    formats: Annotated[
        shared.Many, Option("--format", metavar="csv|xlsx|parquet", help="With -o. All by default.")
    ] = None,
    spec: shared.Spec = "clinical",
    column: shared.Columns = None,
    label: shared.Labels = None,
    only: shared.Only = None,
    exclude: shared.Exclude = None,
    name: shared.Name = None,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
    values: shared.Values = None,
    token_rows: shared.TokenRows = None,
    trials_per_row: shared.TrialsPerRow = None,
    by: shared.By = None,
    compare: shared.Compare = None,
    baseline: shared.Baseline = None,
    seed: shared.Seed = None,
    features: shared.Features = None,
    reference: shared.Reference = None,
    device: shared.Device = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Print a table of results or, with -o, write the tables as CSV, xlsx and Parquet."""
    given = dict(locals())
    from cmcore.analysis.catalogue import DEFAULT_TABLES, check_names

    names = check_names(
        table or ([*DEFAULT_TABLES, *(["reference"] if reference else [])] if output else ["information"])
    )
    if output is None and (len(names) > 1 or formats):
        raise InputError("One table is printed, as CSV when piped. For several, or for --format, give -o DIR.")
    endings = ("csv", "xlsx", "parquet")
    for ending in set(formats or ()) - set(endings):
        raise InputError(f"--format: got {quoted(ending)}. {choices(ending, endings)}")
    if output is not None and any(path.resolve() == output.resolve() for path in files):
        raise InputError(f"-o: {output} is an input, so results there would later be read as trials. Choose another.")

    from cmcore.analysis.analyze import compute
    from cmcore.cli.reading import read
    from cmcore.workflow.executors import dask_executor
    from cmcore.workflow.exports import write_tables
    from cmcore.workflow.files import Folder

    reading = read(files, given)
    with dask_executor(scheduler) as executor, progress("Analysing") as update:
        tables = compute(reading.trials.frame, names, reading.settings, executor, update)
    if output is None:
        print_table(tables[names[0]])
    else:
        say(f"Wrote {len(write_tables(tables, Folder(output, reading.paths), formats or endings))} files to {output}.")


@app.command()
def prescribe(
    audiograms: Annotated[list[Path], Argument(metavar="AUDIOGRAMS", help="Audiogram files.")],
    column: shared.Columns = None,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
) -> None:
    """Print the NAL-R or NAL-RP insertion gain for each audiogram."""
    import cmcore

    columns = dict(shared.pairs(column, "--column"))
    print_table(
        cmcore.prescribe(cmcore.read_audiograms(audiograms, columns=columns, date_order=date_order, encoding=encoding))
    )


@app.command()
def plan(
    files: Annotated[list[Path] | None, Argument(metavar="[FILES]", help="A pilot test, or a first sitting.")] = None,
    width: Annotated[
        str | None, Option(metavar="SIZE", help="The full width wanted of a 95% interval, as in 10%.")
    ] = None,
    change: Annotated[str | None, Option(metavar="SIZE", help="A change to be found four times in five.")] = None,
    score: Annotated[str | None, Option(metavar="SHARE", help="The expected score, in place of a pilot.")] = None,
    stimuli: Annotated[int, Option(metavar="N", help="The number of sounds, with --score.")] = 16,
    measure: Annotated[str | None, Option(metavar="score|it", help="Both by default.")] = None,
    seconds_per_trial: Annotated[float, Option(metavar="S", help="For the testing time.")] = 3.75,
    second_sitting: Annotated[bool, Option("--second-sitting", help="List the trials to add to FILES.")] = False,
    schedule: Annotated[str | None, Option(metavar="flat|nal-r", help="By each condition's name by default.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="A new CSV file to write.")] = None,
    spec: shared.Spec = "clinical",
    column: shared.Columns = None,
    label: shared.Labels = None,
    only: shared.Only = None,
    exclude: shared.Exclude = None,
    date_order: shared.DateOrder = None,
    encoding: shared.Encoding = None,
    seed: shared.Seed = None,
) -> None:
    """Say how many trials a test needs, or list the trials of a second sitting."""
    given = dict(locals())
    from cmcore.analysis import plan as planning
    from cmcore.cli.reading import read
    from cmcore.workflow.exports import write_csv
    from cmcore.workflow.files import Folder

    if output is not None and output.exists():
        raise InputError(f"-o: {output} exists, and may hold responses by now. Choose a new name.")
    trials = read(files, given).trials.frame if files else None
    if second_sitting:
        if trials is None:
            raise InputError("--second-sitting needs the first sitting's trials, as FILES.")
        result = planning.second_sitting(trials, schedule=schedule, seed=seed or 0)
        result = result[[name for name in result if name == "response" or result[name].notna().any()]]
        say(f"The second sitting has {len(result):,} trials, about {len(result) * seconds_per_trial / 60:.0f} minutes.")
    else:
        with progress("Simulating"):
            result = planning.plan_trials(
                width=shared.proportion(width, "--width"),
                change=shared.proportion(change, "--change"),
                score=shared.proportion(score, "--score"),
                pilot=trials,
                stimuli=stimuli,
                measure=measure,
                seconds_per_trial=seconds_per_trial,
                seed=seed or 0,
            )
        if change:
            say("For a change, the trials and minutes are those of each of the two tests.")
    if output is None:
        print_table(result)
    else:
        with Folder(output.parent).staged([output.name]) as staging:
            write_csv(result, staging[output.name])


@app.command("spec")
def print_spec(name: Annotated[str, Argument(help="clinical, brief, implant or cohort.")] = "clinical") -> None:
    """Print a built-in report spec to start your own from."""
    if name not in BUILT_IN_SPECS:
        raise InputError(f"There is no built-in spec {quoted(name)}. {choices(name, BUILT_IN_SPECS)}")
    sys.stdout.write(resources("cmcore.resources").joinpath(f"{name}.yaml").read_text("utf-8"))


@app.command()
def demo(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write to.")] = Path("demo"),
    formats: Annotated[shared.Many, Option("--format", metavar="pdf|html", help="Both by default.")] = None,
) -> None:
    """Simulate some patients, and leave their input files and reports as examples."""
    from cmcore.workflow.demo import run_demo
    from cmcore.workflow.reports import FORMATS

    with progress("Simulating and reporting") as update:
        status = run_demo(output, formats or FORMATS, update)
    say(f"The simulated input files are in {output}, to copy. Open {output / 'index.html'} first.")
    _conclude(status, output)


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and turns any error into a message and an exit status."""
    prepare()
    show_notes()
    flags = FLAGS.set({"columns": "--column", "labels": "--label"})
    try:
        app(arguments, prog_name="cmcore")
    except (InputError, RenderError) as error:
        say(f"Error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        say(f"Error: {error.filename or 'output'}: {error.strerror or error}.")
        sys.exit(1)
    except Exception as error:
        if os.environ.get("CMCORE_TRACEBACK"):
            raise
        say(f"Error: this is a bug in cmcore ({type(error).__name__}: {error}). CMCORE_TRACEBACK=1 shows where.")
        sys.exit(1)
    finally:
        FLAGS.reset(flags)
