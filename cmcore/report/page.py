"""Builds a report's HTML from its spec."""

from collections import defaultdict
from typing import Any

from markupsafe import Markup

from cmcore.report.blocks import view
from cmcore.report.context import ALL_EARS, Context, NotApplicable
from cmcore.report.job import Job
from cmcore.report.templates import environment
from cmcore.spec.blocks import Block
from cmcore.spec.model import Section
from cmcore.tables.patients import field_name
from cmcore.tables.values import EARS
from cmcore.tables.wording import day, ear_name, joined


class Page:
    """One report. After `html`, `figures` holds any figure files that were asked for."""

    def __init__(self, job: Job) -> None:
        self.job, self.templates = job, environment(job.layout.templates)
        self.figures: dict[str, bytes] = {}
        self._cache: dict[object, Any] = {}
        self._skipped: dict[tuple[str, str], list[str | None]] = defaultdict(list)

    def context(self, block: Block, ear: str | None = ALL_EARS) -> Context:
        return Context(self.job, block, ear, self.figures, self._cache)

    def html(self) -> str:
        job, spec = self.job, self.job.layout.spec
        tested = set(job.tables["information"]["ear"].fillna(""))
        ears = [ear or None for ear in (*EARS, "") if ear in tested]
        sections = []
        for section in spec.sections:
            own = [self._section(section, ear) for ear in (ears if section.per_ear else [ALL_EARS])]
            own = [part for part in own if part["blocks"]]
            sections += [part | {"new_page": section.new_page and not number} for number, part in enumerate(own)]

        fields = [(name.replace("_", " "), job.details.get(field_name(name))) for name in spec.header]
        if len(job.dates) > 1:
            fields.append(("tested", f"{day(job.dates[-1])} ({len(job.dates)} dates since {day(job.dates[0])})"))
        elif job.dates or spec.scope == "patient":
            fields.append(("tested", day(job.dates[0]) if job.dates else "date not recorded"))
        return self.templates.get_template("report.html").render(
            spec=spec,
            logo=job.layout.logo,
            patient=job.patient,
            fields=[(name[:1].upper() + name[1:], value) for name, value in fields if value],
            cautions=job.cautions,
            sections=sections,
            not_shown=self._not_shown(len(ears)),
        )

    def _section(self, section: Section, ear: str | None) -> dict[str, Any]:
        blocks = []
        for block in section.blocks:
            heading = block.heading if block.title is None else block.title
            try:
                shown = view(block, self.context(block, ear))
            except NotApplicable as reason:
                self._skipped[str(reason), heading or block.heading].append(ear)
                continue
            template = self.templates.get_template(f"blocks/{block.kind}.html")
            values = {"paragraphs": [], "figures": [], "note": ""} | shown
            # An ear's section can run over a page, and left must never be taken for right.
            titled = " · ".join(filter(None, [heading, ear_name(ear).lower()])) if heading else ""
            blocks.append(Markup(template.render(block=block, heading=titled, **values)))
        return {"title": ": ".join(filter(None, [ear_name(ear), section.title])), "blocks": blocks}

    def _not_shown(self, ears: int) -> str:
        """The blocks that could not apply, in one line, grouped by their reason."""
        by_reason = defaultdict(list)
        for (reason, heading), own in self._skipped.items():
            name = heading if heading[1:2] == "(" or heading[:2].isupper() else heading[:1].lower() + heading[1:]
            some = ALL_EARS not in own and len(set(own)) < ears
            by_reason[reason].append(
                name + (f" for the {joined([ear_name(ear).lower() or 'unnamed ear' for ear in own])}" if some else "")
            )
        return "; ".join(f"{joined(names)} ({reason})" for reason, names in by_reason.items())
