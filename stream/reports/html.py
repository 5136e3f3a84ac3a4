"""Templates. Everything put in one is escaped, unless it is Markup."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from schemas.text import printable
from stream.reports import wording

_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")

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
            wording.date,
            wording.date_of_day,
            wording.day_of,
            wording.drift,
            wording.duration,
            wording.longitude,
            wording.minute,
            wording.minute_of_day,
            wording.number,
            wording.short_date,
            wording.short_minute,
            wording.span,
            wording.words,
        )
    }
)
_environment.tests["iso_date"] = _DATE.fullmatch
# A line may break at any hyphen.
_environment.filters["whole_dates"] = lambda text: Markup(
    _DATE.sub(r'<span class="nowrap">\g<0></span>', str(escape(printable(text))))
)

# The one script that a page may run, which its policy names by hash.
_script = files("stream.page").joinpath("templates/page.js").read_text()
_environment.globals["script"] = Markup(_script)
_environment.globals["script_hash"] = f"sha256-{b64encode(sha256(_script.encode()).digest()).decode()}"


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def compile_templates() -> None:
    for template in _environment.list_templates(extensions=("html", "css")):
        _environment.get_template(template)
