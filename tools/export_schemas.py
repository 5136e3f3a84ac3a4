"""Writes the JSON Schemas in docs/schemas from the message models."""

import json
from pathlib import Path

from schemas.messages.published import MODELS, json_schema

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"

if __name__ == "__main__":
    for name in MODELS:
        (FOLDER / f"{name}.schema.json").write_text(json.dumps(json_schema(name), indent=2) + "\n")
