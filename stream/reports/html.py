"""Templates. Everything put in one is escaped, unless it is Markup."""

import jinja2

from stream.reports import wording

_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("stream.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(
    day_of=wording.day_of, duration=wording.duration, minute=wording.minute, number=wording.number, words=wording.words
)


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
