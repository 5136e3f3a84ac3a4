import json
import logging

import pytest

from stream.process.logs import LogFormatter
from stream.process.settings import SettingsError, load_settings, setting_fields
from tools.settings_page import PAGE, page_text


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "orbwatch.toml").write_bytes(text.encode(encoding))
        return tmp_path / "orbwatch.toml"

    return write


def test_flags_override_variables_which_override_the_file(toml):
    file = toml('port = 1\nhost = "file"\n[fleets.ours]\nnames = ["A-*"]\nprotected = true')
    environment = {"ORBWATCH_PORT": "2", "ORBWATCH_HOST": "variable", "ORBWATCH_FLEETS__OURS__NORAD_IDS": "5, 6"}
    settings = load_settings(file, environment, [("--port", "port", "3")])
    assert (settings.port, settings.host) == (3, "variable")
    ours = settings.detection.fleets["ours"]
    assert (ours.norad_ids, ours.names, ours.protected) == ((5, 6), ("A-*",), True)


def test_a_file_as_people_type_it(toml):
    file = toml('Log-Level = "DEBUG"\r\nstate = "data"\r\n[Fleets.Ours]\r\nnorad_ids = 25544\r\n', "utf-8-sig")
    settings = load_settings(file)
    assert (settings.log_level, settings.state) == ("debug", file.parent / "data")
    assert settings.fleets["Ours"].norad_ids == (25544,)


@pytest.mark.parametrize(
    ("text", "environment", "expected"),
    [
        ("prot = 1", {}, "orbwatch.toml: unknown setting `prot`. Did you mean `port`?"),
        ("[fleets.ours]\nprotect = true", {}, "unknown setting `fleets.ours.protect`"),
        ("port = 70000", {}, "orbwatch.toml: `port`: Input should be less"),
        ("port 1", {}, "not valid TOML"),
        ("port =\xa01", {}, "no-break space"),
        ('state = "~hunter2"', {}, "orbwatch.toml: `state` starts with ~ but names no home folder"),
        ("[fleets.ours]\nnorad_ids = [00901, 5]", {}, "write 901, not 00901\n  norad_ids = [00901, 5]"),
        ("[fleets.ours]\nnorad_ids = [\n  00901,\n]", {}, "write 901, not 00901\n  00901,"),
        (r'satcat = "C:\Users"', {}, "'single quotes', or use /\n" + r'  satcat = "C:\Users"'),
        (r'satcat = "C:\temp"', {}, "`satcat` has a backslash"),
        ("[feeds.space_track]\npassword = hunter2", {}, "no quotes around it\n  password = ..."),
        ("port = 1\nhunter2\n", {}, "line 2"),
        ("fleets = 3", {}, "`fleets` is a section"),
        ("", {"ORBWATCH_LOGLEVEL": "info"}, "Did you mean ORBWATCH_LOG_LEVEL?"),
        ("port = 1", {"ORBWATCH_PORT": "hunter2"}, "variable ORBWATCH_PORT: `port`"),
    ],
)
def test_a_mistake_is_named_without_its_value(toml, text, environment, expected):
    with pytest.raises(SettingsError) as error:
        load_settings(toml(text), environment)
    assert expected in str(error.value)
    assert "hunter2" not in str(error.value)


def test_the_log_masks_secrets_and_control_characters():
    record = logging.makeLogRecord({"msg": "login a b&c\n\x1b[2J", "levelname": "INFO", "url": "?p=a+b%26c", "sets": 3})
    entry = json.loads(LogFormatter(True, ["a b&c"]).format(record))
    assert (entry["message"], entry["url"], entry["sets"]) == ("login ********\n\x1b[2J", "?p=********", 3)
    assert LogFormatter(False, ["a b&c"]).format(record).endswith("login ******** url=?p=******** sets=3\n  \\x1b[2J")


def test_the_manual_explains_every_setting():
    assert [key for key, field in setting_fields() if not field.description] == []
    assert PAGE.read_text() == page_text(), "run: python -m tools.settings_page"


def test_the_manuals_example_loads(toml):
    example = PAGE.read_text().split("```toml\n")[1].split("```")[0]
    assert load_settings(toml(example)).fleets["ours"].protected
