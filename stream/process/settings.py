"""Settings from one TOML file, ORBWATCH_* variables and flags. Each overrides the one before, key by key."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from schemas.errors import UserError
from schemas.settings.root import Settings
from schemas.text import printable

PREFIX = "ORBWATCH_"
FILE_VARIABLE = "ORBWATCH_CONFIG"
TYPING_FAULTS = {
    "\N{NO-BREAK SPACE}": "a no-break space: type a plain one",
    "[\N{RIGHT DOUBLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}]": "curly quotes: type straight ones",
    "```": "a Markdown fence: remove the lines of backticks",
    r"[=\[,]\s*0\d|^\s*0\d": "a number with a leading zero: write 901, not 00901",
    r'"[^"]*\\': "a backslash in double quotes: put a Windows path in 'single quotes', or use /",
    r"=\s*(True|False|yes|no|on|off)\s*$": "a switch that must be true or false, in lower case",
    r"^[^=]*=\s*\[?\s*(?!(?i:true|false|yes|no|on|off)\s*$)[A-Za-z/~.]": "text with no quotes around it",
}
Key = tuple[str, ...]


class SettingsError(UserError):
    """Names the key and where it was set, and never its value, which may be a secret."""


def load_settings(
    file: Path | None = None, environment: Mapping[str, str] | None = None, flags: Iterable[tuple[Any, ...]] = ()
) -> Settings:
    """Each flag is its name, the dotted key that it sets, and the value."""
    values = _Values()
    if file:
        values.assign(str(file), (), _read_toml(file), folder=file.parent)
    for name, text in sorted((environment or {}).items()):
        # An empty variable is how a compose file says "not set".
        if name.upper().startswith(PREFIX) and name != FILE_VARIABLE and text:
            values.assign(f"variable {name}", tuple(name[len(PREFIX) :].lower().split("__")), text)
    for flag, dotted_key, value in flags:
        values.assign(flag, tuple(dotted_key.split(".")), value)
    try:
        return Settings.model_validate(values.tree)
    except ValidationError as error:
        problems = [values.explain(problem["loc"], problem["msg"]) for problem in error.errors()]
        raise SettingsError("\n".join(problems)) from None


def setting_fields(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting by its dotted key. NAME stands for a name that the user chooses."""
    for name, field in model.model_fields.items():
        kind = _plain(field.annotation)
        if _is_section(kind):
            yield from setting_fields(kind, f"{prefix}{name}.")
        elif get_origin(kind) is dict and _is_section(get_args(kind)[1]):
            yield from setting_fields(get_args(kind)[1], f"{prefix}{name}.NAME.")
        else:
            yield prefix + name, field


class _Values:
    """The merged values, and where each came from."""

    def __init__(self) -> None:
        self.tree: dict[str, Any] = {}
        self.sources: dict[Key, str] = {}

    def assign(self, source: str, typed_key: Key, value: Any, folder: Path = Path()) -> None:
        key, kind = _resolve(source, typed_key)
        self.sources[key] = source
        branch = self.tree
        for name in key[:-1]:
            branch = branch.setdefault(name, {})
        if kind is Path and isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value):
            problem = "has a backslash that was read as a control character: use 'single quotes', or /"
            raise SettingsError(printable(f"{source}: `{'.'.join(key)}` {problem}"))
        if not (_is_section(kind) or get_origin(kind) is dict):
            try:
                branch[key[-1]] = _converted(value, kind, folder)
            except RuntimeError:  # from expanduser
                problem = "starts with ~ but names no home folder; for your own, start with ~/"
                raise SettingsError(printable(f"{source}: `{'.'.join(key)}` {problem}")) from None
            return
        if not isinstance(value, dict):
            raise SettingsError(printable(f"{source}: `{'.'.join(key)}` is a section: set the keys inside it"))
        if key:
            branch.setdefault(key[-1], {})
        for name, inner in value.items():
            self.assign(source, (*key, name), inner, folder)

    def explain(self, location: tuple[int | str, ...], message: str) -> str:
        key = tuple(map(str, location))
        known = (self.sources[key[:size]] for size in range(len(key), 0, -1) if key[:size] in self.sources)
        return printable(f"{next(known, 'settings')}: `{'.'.join(key)}`: {message.removeprefix('Value error, ')}")


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingsError(f"{file}: not UTF-8 text, which TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file}: not valid TOML: {error}{_explained(text, str(error))}") from None


def _explained(text: str, error: str) -> str:
    """The line at fault and its likely cause. Its value is shown only if its setting is known to be no secret."""
    place = re.search(r"line (\d+)", error)
    lines = text.rstrip().split("\n")[: int(place[1]) if place else None]
    causes = "".join(f". It holds {name}" for mark, name in TYPING_FAULTS.items() if re.search(mark, lines[-1]))
    names = re.findall(r"^\s*(?:[\w-]+\.)*([\w-]+)\s*=", "\n".join(lines), re.MULTILINE)
    kinds = [
        str(field.annotation) for key, field in setting_fields() if names and key.split(".")[-1] == _spelled(names[-1])
    ]
    is_open = bool(kinds) and not any(SecretStr.__name__ in kind for kind in kinds)
    # A line that neither starts a value nor goes on with numbers could be anything, a pasted password included.
    shown = re.match(r"\s*[\w.-]+\s*=.*|\s*(\d+\s*,\s*)+\d*\s*\]?$" if is_open else r"\s*[\w.-]+\s*=", lines[-1])
    return causes + (f"\n  {printable(shown[0].strip()[:200])}{'' if is_open else ' ...'}" if shown else "")


def _spelled(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _resolve(source: str, typed_key: Key) -> tuple[Key, Any]:
    """The key as the model spells it, and the type of its value."""
    key: Key = ()
    kind: Any = Settings
    for typed in typed_key:
        name = _spelled(typed)
        if get_origin(kind) is dict:
            key, kind = (*key, typed), _plain(get_args(kind)[1])
        elif _is_section(kind) and name in kind.model_fields:
            key, kind = (*key, name), _plain(kind.model_fields[name].annotation)
        else:
            raise SettingsError(
                printable(f"{source}: unknown setting `{'.'.join(typed_key)}`.{_hint(source, typed_key)}")
            )
    return key, kind


def _hint(source: str, typed_key: Key) -> str:
    keys = [key for key, _ in setting_fields()]
    sections = sorted({key.split(".")[0] for key in keys})
    same_ending = [key for key in keys if key.endswith("." + typed_key[-1].lower())]
    matches = difflib.get_close_matches(".".join(typed_key).lower(), keys + sections, 1, 0.75) or same_ending
    if not matches:
        return ""
    spelled = PREFIX + matches[0].upper().replace(".", "__") if source.startswith("variable ") else f"`{matches[0]}`"
    return f" Did you mean {spelled}?"


def _converted(value: Any, kind: Any, folder: Path) -> Any:
    """A list may be typed as text, with commas or as JSON. A path in a file is relative to that file."""
    if kind is Path and isinstance(value, str):
        return folder / Path(value).expanduser()
    if get_origin(kind) not in (tuple, list, set, frozenset):
        return value
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else value
        except (ValueError, RecursionError):
            return value
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [_converted(item, _plain(get_args(kind)[0]), folder) for item in items]


def _plain(kind: Any) -> Any:
    """The type without `Annotated` or `| None` around it."""
    choices = [choice for choice in get_args(kind) if choice is not NoneType]
    if get_origin(kind) is Annotated or (get_origin(kind) in (Union, UnionType) and len(choices) == 1):
        return _plain(choices[0])
    return kind


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)
