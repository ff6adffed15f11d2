"""Builds a report's HTML from its spec."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from cmcore.report.blocks import view
from cmcore.report.context import ALL_EARS, Context, Material, NotApplicable, same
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
        self._skipped: dict[tuple[str, str], list[Context]] = defaultdict(list)

    def contexts(self, block: Block, ear: str | None = ALL_EARS) -> list[Context]:
        """A block that shows results stands once for each test, if the patient had several."""
        information = self.job.tables["information"]
        materials: Sequence[Material | None] = [None]
        if block.needs and block.scope == "patient" and len(Material.all_in(information)) > 1:
            materials = Material.all_in(information if ear == ALL_EARS else information[same(information["ear"], ear)])
        return [Context(self.job, block, ear, material, self.figures, self._cache) for material in materials]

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
        for context in (context for block in section.blocks for context in self.contexts(block, ear)):
            block = context.block
            heading = block.heading if block.title is None else block.title
            material = str(context.material or "")
            try:
                shown = view(block, context)
            except NotApplicable as reason:
                self._skipped[str(reason), heading or block.heading].append(context)
                continue
            template = self.templates.get_template(f"blocks/{block.kind}.html")
            values = {"paragraphs": [], "figures": [], "note": ""} | shown
            # An ear's section can run over a page, and left must never be taken for right.
            titled = " · ".join(filter(None, [heading, heading and ear_name(ear).lower(), material]))
            blocks.append(Markup(template.render(block=block, heading=titled, **values)))
        return {"title": ": ".join(filter(None, [ear_name(ear), section.title])), "blocks": blocks}

    def _not_shown(self, ears: int) -> str:
        """The blocks that could not apply, in one line, grouped by their reason."""
        by_reason = defaultdict(list)
        for (reason, heading), own in self._skipped.items():
            name = heading if heading[1:2] == "(" or heading[:2].isupper() else heading[:1].lower() + heading[1:]
            own_ears = list(dict.fromkeys(context.ear for context in own))
            materials = list(dict.fromkeys(str(context.material) for context in own if context.material))
            if ALL_EARS not in own_ears and len(own_ears) < ears:
                name += f" for the {joined([ear_name(ear).lower() or 'unnamed ear' for ear in own_ears])}"
            if 0 < len(materials) < len(Material.all_in(self.job.tables["information"])):
                name += f" for the {joined(materials)}"
            by_reason[reason].append(name)
        return "; ".join(f"{joined(names)} ({reason})" for reason, names in by_reason.items())
