import json

import jsonschema
import orjson
import pytest

from schemas.messages.encoding import encode
from schemas.messages.published import MODELS, json_schema
from stream.simulation.demo import demo_catalog
from tests.scenes import messages, new_monitor
from tests.support import ROOT

FOLDER = ROOT / "docs" / "schemas"


def published(name, kind):
    return json.loads((FOLDER / f"{name}.{kind}.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_the_published_schema_is_current_and_its_example_fits(name):
    assert published(name, "schema") == json_schema(name), "run `make docs`"
    jsonschema.validate(published(name, "example"), published(name, "schema"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, published(name, "schema"))


def test_what_the_monitor_sends_fits_its_schema_with_no_field_left_out_of_it():
    monitor = new_monitor()
    sent = messages(monitor, demo_catalog(object_count=80).sets)
    sent += [orjson.loads(encode(score.message)) for score in monitor.take_scores() if score.message]
    validators = {name: jsonschema.Draft202012Validator(published(name, "schema")) for name in MODELS}

    assert len({message["type"] for message in sent}) >= 4
    for message in sent:
        validators[message["type"]].validate(message)
        MODELS[message["type"]].model_validate(message, extra="forbid")
