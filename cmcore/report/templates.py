"""The Jinja2 environment: a clinic's templates, over the built-in ones."""

from functools import lru_cache

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from cmcore.tables.wording import is_null, percent


def environment(overrides: dict[str, str]) -> jinja2.Environment:
    return _environment(tuple(overrides.items()))


@lru_cache(maxsize=8)
def _environment(overrides: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("cmcore.resources", "templates")
    loaders = [jinja2.DictLoader(dict(overrides)), built_in, jinja2.PrefixLoader({"built-in": built_in})]
    templates = SandboxedEnvironment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["percent"] = percent
    templates.tests["null"] = is_null
    return templates
