"""Renders one report to bytes. This is what runs on a worker.

matplotlib and WeasyPrint load on first use, so the process that hands out the jobs can do without them.
"""

import importlib
import threading

import jinja2

from cmcore.errors import InputError, RenderError
from cmcore.report.job import Job, Rendered, Summary
from cmcore.spec.blocks import Findings

INDEX_NEEDS = ("information", "changes", "visit_changes")
# matplotlib's settings and WeasyPrint's log belong to the process, and a Dask worker has several threads.
_ONE_AT_A_TIME = threading.Lock()


def get_ready(formats: tuple[str, ...]) -> None:
    """Loads what the formats need, or raises `RenderError` if something is not installed."""
    importlib.import_module("cmcore.report.page")
    if "pdf" in formats:
        from cmcore.report.pdf import fonts

        with _ONE_AT_A_TIME:
            fonts()


def render(job: Job) -> Rendered:
    """Any failure comes back as `error`, so that it stops no other report. The HTML outlives a failed PDF."""
    from cmcore.report.blocks.findings import summarise
    from cmcore.report.page import Page
    from cmcore.report.pdf import to_pdf

    files: dict[str, bytes] = {}
    with _ONE_AT_A_TIME:
        try:
            page = Page(job)
            html = page.html()
            summary = summarise(page.context(Findings())) if set(INDEX_NEEDS) <= job.tables.keys() else Summary()
            files |= {f"_figures/{name}": data for name, data in page.figures.items()}
            if "html" in job.layout.formats:
                files[".html"] = html.encode()
            if "pdf" in job.layout.formats:
                files[".pdf"] = to_pdf(html)
        except Exception as error:
            return Rendered(files, error=describe_failure(error))
    return Rendered(files, summary)


def describe_failure(error: BaseException) -> str:
    if isinstance(error, InputError | RenderError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot write {error.filename or 'the report'}: {error.strerror}."
    if isinstance(error, jinja2.TemplateError):
        return f"A template failed: {error}"
    return f"{type(error).__name__}: {error}"
