"""The guide's own commands, from the install on, in one shell."""

import os
import re
import subprocess
import time

from schemas.times import SECONDS_PER_DAY, US_PER_DAY
from stream.simulation.craft import START_DAY, impulses
from stream.simulation.sky import Sky
from tests.alerts.support import listening
from tests.embedded.driving import free_port, write_sets
from tests.scenes import scattered
from tests.support import ROOT


def test_the_guide_runs_from_top_to_bottom(tmp_path):
    craft = scattered(2)
    craft["name"][0] = b"MYSAT-1"
    sets = Sky(craft, 3, impulses(90_002, START_DAY + 25.4, cross_m_per_s=80), bad_set_share=0).sets(30)
    for field in ("epoch_us", "known_us"):
        sets[field] += (int(time.time() // SECONDS_PER_DAY) - START_DAY - 32) * US_PER_DAY
    write_sets(tmp_path / "history" / "sets.jsonl", sets)
    (tmp_path / "feed").mkdir()

    port, script = free_port(), "trap 'kill $(jobs -p); wait' EXIT\n"
    for language, text in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/first-week.md").read_text(), re.S):
        script += f"cat > orbwatch.toml <<'END'\n{text}END\n" if language == "toml" else text
        if text.endswith("&\n"):
            script += f"until curl --noproxy '*' -sf 127.0.0.1:{port}/readyz; do kill -0 $!; sleep 0.2; done\n"
    with listening() as receiver:
        script = script.replace("~/orbwatch", str(tmp_path)).replace("https://hooks.example.com/orbwatch", receiver.url)
        # A watched folder takes CelesTrak's place.
        local = {"ORBWATCH_FEEDS__FOLDER": str(tmp_path / "feed"), "ORBWATCH_PORT": str(port)}
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}
        result = subprocess.run(
            ["bash", "-ec", script], cwd=ROOT, env=environment | local, capture_output=True, text=True, timeout=900
        )

    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("SIMAB turned its plane") >= 3  # in the replay, `tail` and the brief
    assert receiver.taken and all(message["data"]["test"] for message in receiver.taken)
    assert list(tmp_path.glob("*.html")) and (tmp_path / "backup" / "state.sqlite").exists()
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
