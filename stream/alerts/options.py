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
    """Passes the command its `FilterSettings`, as `wanted`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_filter(*arguments: Any, severity: str, **named: Any) -> Any:
            from pydantic import ValidationError  # it would slow --help

            from schemas.settings.alerts import FilterSettings

            lists = {
                f"{name}s": [*filter(None, map(str.strip, ",".join(named.pop(name)).split(",")))] for name in LISTS
            }
            try:
                wanted = FilterSettings.model_validate({"severity": severity, **lists})
            except ValidationError as error:
                problem = error.errors()[0]
                flag = f"--{problem['loc'][0]}".removesuffix("s")
                raise click.BadParameter(problem["msg"], param_hint=flag) from None
            return function(*arguments, wanted=wanted, **named)

        for name, text in reversed(LISTS.items()):
            click.option(f"--{name}", multiple=True, metavar="LIST", help=text)(with_filter)
        text = "info, warning or critical, and above."
        severity = click.option("--severity", default=default_severity, show_default=True, metavar="LEVEL", help=text)
        return severity(with_filter)

    return decorate
