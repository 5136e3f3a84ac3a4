"""docs/runbook.md, as a web page and as the text that each alert carries."""

import re
from pathlib import Path

import markdown

SOURCE = Path(__file__).parent.parent / "docs" / "runbook.md"
PAGE = """\
<!doctype html>
<!-- Generated from docs/runbook.md by `python -m deploy.generate`. Do not edit. -->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>orbwatch runbook</title>
<style>
:root {{ color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }}
body {{ max-width: 48rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }}
th, td {{ text-align: left; vertical-align: top; padding: 0.2rem 0.6rem 0.2rem 0; }}
:target {{ text-decoration: underline; }}
</style>
{}
</html>
"""


def runbook_page() -> str:
    return PAGE.format(markdown.markdown(_text(), extensions=["tables", "toc"]))


def runbook_entries() -> dict[str, str]:
    """By the name of the rule."""
    entries = re.findall(r"^### (\w+)\n(.*?)(?=^#|\Z)", _text(), re.MULTILINE | re.DOTALL)
    return {name: " ".join(text.split()) for name, text in entries}


def _text() -> str:
    """The other pages are not served, so a link to one becomes its file's name."""
    return re.sub(r"\[[^]]+\]\((\w+\.md)[^)]*\)", r"docs/\1", SOURCE.read_text())
