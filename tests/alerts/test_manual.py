import re

import pytest

from schemas.messages.objects import ObjectEvent
from schemas.messages.pairs import PairEvent
from schemas.messages.rates import RateEvent
from stream.process.settings import load_settings
from tests.support import ROOT

MANUAL = (ROOT / "docs/subscribing.md").read_text()


@pytest.mark.parametrize("model", [ObjectEvent, PairEvent, RateEvent])
def test_every_field_and_kind_is_described(model):
    schema = model.model_json_schema()
    fields = [field for part in (schema, *schema["$defs"].values()) for field in part["properties"].items()]
    words = {name for name, _ in fields} | {
        kind for name, field in fields if name == "kind" for kind in field.get("enum", [])
    }
    assert words - set(re.findall(r'[`"](\w+)[`"]', MANUAL)) == set()


def test_the_webhook_example_loads(tmp_path):
    (tmp_path / "example.toml").write_text(re.search("```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert load_settings(tmp_path / "example.toml").webhook.fleets == ("ours",)
