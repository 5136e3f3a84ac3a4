"""The filter's flags, for `tail` and `export`."""

import functools
from collections.abc import Callable
from typing import Any

import click

LISTS = {
    "object": "Catalog numbers, designators or names, such as 25544,STARLINK.",
    "fleet": "Names of your fleets.",
    "owner": "Countries, operators or SATCAT codes, such as China,US.",
    "type": "object, pair or rate.",
}


def filter_options(default_severity: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Passes the command an `AlertFilter`, as `wanted`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_filter(*arguments: Any, severity: str, **named: Any) -> Any:
            from stream.alerts.filters import AlertFilter, BadFilter  # pydantic would slow --help

            try:
                wanted = AlertFilter.from_text(severity, {name: ",".join(named.pop(name)) for name in LISTS})
            except BadFilter as error:
                raise click.BadParameter(error.problem, param_hint=f"--{error.field}") from None
            return function(*arguments, wanted=wanted, **named)

        for name, text in reversed(LISTS.items()):
            click.option(f"--{name}", multiple=True, metavar="LIST", help=text)(with_filter)
        text = "info, warning or critical, and above."
        severity = click.option("--severity", default=default_severity, show_default=True, metavar="LEVEL", help=text)
        return severity(with_filter)

    return decorate
