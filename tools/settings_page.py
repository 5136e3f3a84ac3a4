"""Rewrites the tables of docs/settings.md from the settings models: python -m tools.settings_page"""

import json
from itertools import groupby
from pathlib import Path

from pydantic_core import to_jsonable_python

from stream.process.settings import setting_fields

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
MARK = "<!-- The rest is written by: python -m tools.settings_page -->\n"


def page_text() -> str:
    lines = [PAGE.read_text().partition(MARK)[0] + MARK.rstrip()]
    fields = sorted(setting_fields(), key=lambda item: "." in item[0])
    for section, members in groupby(fields, key=lambda item: item[0].split(".")[0] if "." in item[0] else ""):
        lines += ["", f"## {section or 'Top level'}", "", "| Key | Default | Meaning |", "| --- | --- | --- |"]
        for key, field in members:
            default = to_jsonable_python(field.get_default(call_default_factory=True))
            shown = "" if default in (None, []) else f"`{json.dumps(default)}`"
            lines.append(f"| `{key}` | {shown} | {field.description or ''} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text())
