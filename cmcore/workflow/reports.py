"""From trials to report files."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd

from cmcore.analysis.analyze import check_settings
from cmcore.analysis.settings import Settings
from cmcore.analysis.study import result_keys
from cmcore.errors import InputError, RenderError, choices, quoted
from cmcore.files.features import FeatureSource
from cmcore.files.listing import PathLike
from cmcore.files.text import decode
from cmcore.report.job import Job, Layout, Rendered
from cmcore.report.render import INDEX_NEEDS, describe_failure, get_ready, render
from cmcore.report.templates import environment
from cmcore.spec.loading import LoadedSpec, load_spec
from cmcore.tables.audiograms import check_audiograms
from cmcore.tables.patients import check_patients
from cmcore.tables.roles import KEYS
from cmcore.tables.selection import select
from cmcore.tables.trials import check_trials
from cmcore.workflow.executors import local_executor, run_all
from cmcore.workflow.files import Folder
from cmcore.workflow.hearing import say_unmatched
from cmcore.workflow.jobs import Inputs, cohort_job, for_reports, patient_jobs
from cmcore.workflow.settings import settings_from

FORMATS = ("pdf", "html")
_IN_FLIGHT = 128


@dataclass(frozen=True)
class Output:
    """How and where reports are made. See `write_reports`."""

    directory: PathLike
    formats: Sequence[str] = FORMATS
    figures: str | None = None
    templates: PathLike | None = None
    executor: Executor | None = None
    jobs: int | None = None
    progress: Callable[[int, int], None] | None = None
    protected: Sequence[PathLike] = field(default_factory=tuple)
    new_process: bool = False


def write_reports(
    trials: pd.DataFrame,
    directory: PathLike,
    audiograms: pd.DataFrame | None = None,
    patients: pd.DataFrame | None = None,
    spec: PathLike = "clinical",
    *,
    templates: PathLike | None = None,
    formats: str | Sequence[str] = FORMATS,
    figures: str | None = None,
    by: str | Sequence[str] | None = None,
    compare: str | None = None,
    baseline: Any = None,
    seed: int | None = None,
    features: FeatureSource | None = None,
    reference: pd.DataFrame | None = None,
    device: str | None = None,
    executor: Executor | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """Writes a report for each patient, or one for a cohort spec, and returns a status row for each.

    The rows have `patient`, `status` ("written" or "failed"), the `pdf` and `html` paths, and `error`.
    One patient's failure stops no other. `spec` is a built-in name or a YAML file, and the options
    that `analyze` shares override it. `figures` is "svg" or "pdf". Reports render in `jobs` local
    processes (all cores by default) unless an `executor` is given. `progress` is called with the
    number of reports done and their total.
    """
    loaded = load_spec(spec)
    reading = loaded.spec.input
    checked = check_trials(trials, reading.labels)
    inputs = Inputs(
        replace(checked, frame=select(checked.frame, reading.only, reading.exclude)),
        None if audiograms is None else check_audiograms(audiograms),
        None if patients is None else check_patients(patients),
        None if reference is None else check_trials(reference, reading.labels),
    )
    for own in inputs.readings.values():
        own.told()
    group = None if inputs.reference is None else inputs.reference.frame
    settings = settings_from(loaded, by, compare, baseline, seed, features, group, device)
    formats = [formats] if isinstance(formats, str) else formats
    return run_reports(
        inputs, loaded, settings, Output(directory, formats, figures, templates, executor, jobs, progress)
    )


def run_reports(inputs: Inputs, loaded: LoadedSpec, settings: Settings, output: Output) -> pd.DataFrame:
    """`write_reports` for validated input."""
    cohort, trials = loaded.spec.scope == "cohort", inputs.trials.frame
    by = result_keys(trials, settings.by)
    settings = replace(settings, by=by)
    trials, settings = (trials, settings) if cohort else for_reports(trials, settings)
    settings = check_settings(trials, settings)
    pooled = tuple(name for name in KEYS if name not in (settings.by or ()) and trials[name].nunique() > 1)
    overrides, template_paths = _overrides(output.templates)
    layout = Layout(
        *(loaded.spec, loaded.logo, overrides, _formats(output), output.figures),
        *(settings.seed, settings.baseline, settings.features.name, pooled),
    )
    read = [source.path for own in inputs.readings.values() for source in own.sources]
    folder = Folder(output.directory, [*read, *loaded.paths, *template_paths, *output.protected])
    stems = {None: "cohort"} if cohort else _stems(trials, folder)
    for frame, what in ((inputs.audiograms, "audiogram"), (inputs.patients, "patient details")):
        if frame is not None:
            say_unmatched(trials, frame.frame, what)

    blocks = list(loaded.spec.blocks())
    needs = [name for block in blocks for name in block.needs if name != "reference" or settings.reference is not None]
    needs = list(dict.fromkeys([*needs, *(INDEX_NEEDS if len(stems) > 1 else ["information"])]))
    audiograms = inputs.audiograms if any(block.kind == "audiogram" for block in blocks) else None
    inputs = replace(inputs, trials=replace(inputs.trials, frame=trials), audiograms=audiograms)
    with contextlib.ExitStack() as stack:
        renderer = output.executor or stack.enter_context(
            local_executor(len(stems), output.jobs, new_process=output.new_process)
        )
        ready = renderer.submit(get_ready, layout.formats)
        jobs: Iterable[Any] = (
            [cohort_job(inputs, needs, settings, layout, output.executor)]
            if cohort
            else patient_jobs(inputs, needs, settings, layout, output.executor)
        )
        rows = []
        for patient, result in _outcomes(jobs, renderer, ready, len(stems)):
            rows.append(_store(folder, patient, stems[patient], result))
            if output.progress:
                output.progress(len(rows), len(stems))
    rows.sort(key=lambda row: row["patient"] or "")
    if len(rows) > 1:
        _write_index(folder, rows, layout)
    return pd.DataFrame(rows, columns=["patient", "status", "pdf", "html", "error"], dtype="str")


def _formats(output: Output) -> tuple[str, ...]:
    for option, given, allowed in (
        ("--format", output.formats, FORMATS),
        ("--figures", [output.figures or "svg"], ("svg", "pdf")),
    ):
        for name in given or [""]:
            if name not in allowed:
                raise InputError(f"{option}: got {quoted(name)}. {choices(name, allowed)}")
    return tuple(output.formats)


def _overrides(folder: PathLike | None) -> tuple[dict[str, str], list[Path]]:
    """A folder's templates as text, so that workers on other machines have them too."""
    if folder is None:
        return {}, []
    known = [name for name in environment({}).list_templates(("html", "css")) if not name.startswith("built-in")]
    paths = [path for pattern in ("*.html", "*.css", "blocks/*.html") for path in Path(folder).glob(pattern)]
    texts = {path.relative_to(folder).as_posix(): decode(path.read_bytes(), path.name)[0] for path in paths}
    if not texts.keys() & set(known):
        raise InputError(
            f"--templates: {folder} holds no template that a report uses. {choices(next(iter(texts), ''), known)}"
        )
    for name in texts:
        try:
            environment(texts).get_template(name)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{name}, line {error.lineno}: {error.message}") from None
    return texts, paths


def _stems(trials: pd.DataFrame, folder: Folder) -> dict[Any, str]:
    latest = trials.groupby("patient", dropna=False, observed=True)["date"].max()
    endings = {
        patient if isinstance(patient, str) else None: "" if pd.isna(day) else f"_{day:%Y-%m-%d}"
        for patient, day in latest.items()
    }
    stems = folder.stems({patient or "patient": ending for patient, ending in sorted(endings.items())})
    return {patient: stems[patient or "patient"] for patient in endings}


def _outcomes(
    jobs: Iterable[Any], renderer: Executor, ready: Future[None], count: int
) -> Iterator[tuple[Any, Rendered]]:
    failed = []

    def sound_jobs() -> Iterator[Job]:
        for job in jobs:
            if isinstance(ready.exception(), RenderError):  # no report could be made, so none is set aside
                ready.result()
            if isinstance(job, Job):
                yield job
            else:
                failed.append(job)

    for job, result in run_all(renderer, render, sound_jobs(), _IN_FLIGHT):
        yield job.patient, Rendered({}, error=describe_failure(result)) if isinstance(result, BaseException) else result
    yield from ((patient, Rendered({}, error=describe_failure(error))) for patient, error in failed)
    if len(failed) == count and isinstance(failed[0][1], InputError):
        raise failed[0][1]


def _store(folder: Folder, patient: str | None, stem: str, result: Rendered) -> dict[str, Any]:
    files, error = {stem + ending: data for ending, data in result.files.items()}, result.error
    try:
        folder.write(files)
    except (OSError, InputError) as failure:
        files, error = {}, describe_failure(failure)
    names = {ending: f"{stem}.{ending}" for ending in FORMATS}
    if error:
        try:
            folder.set_aside(name for name in names.values() if name not in files)
        except OSError:
            error += " An older report is still in its place: do not use it."
    row: dict[str, Any] = {
        "patient": patient,
        "status": "failed" if error else "written",
        "error": error,
        "summary": result.summary,
    }
    row["links"] = [(ending.upper(), quote(name)) for ending, name in names.items() if name in files]
    return row | {ending: str(folder.path / name) for ending, name in names.items() if name in files}


def _write_index(folder: Folder, rows: list[dict[str, Any]], layout: Layout) -> None:
    ordered = sorted(rows, key=lambda row: (not row["summary"].declines, not row["error"]))
    try:
        folder.write(
            {"index.html": environment(layout.templates).get_template("index.html").render(rows=ordered).encode()}
        )
    except OSError:
        folder.set_aside(["index.html"])
        if not any(row["error"] for row in rows):  # otherwise the failures already tell of it
            raise
