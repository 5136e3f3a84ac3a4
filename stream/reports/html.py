"""Templates. Everything put in one is escaped, unless it is Markup."""

import jinja2

from schemas.text import printable
from stream.reports import wording

_environment = jinja2.Environment(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader("stream.reports"), jinja2.PackageLoader("stream.page")]),
    autoescape=True,
    finalize=lambda value: printable(value) if type(value) is str else value,  # no name may reverse the text after it
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(
    {
        function.__name__: function
        for function in (
            wording.day_of,
            wording.duration,
            wording.minute,
            wording.minute_of_day,
            wording.number,
            wording.short_minute,
            wording.words,
        )
    }
)


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def compile_templates() -> None:
    for template in _environment.list_templates(extensions=("html", "css")):
        _environment.get_template(template)
