import subprocess
import sys

import numpy as np
import pytest

from monitor.engine import Monitor
from monitor.models.pair_scorer import NETWORK_PREFIX, HourlyScorer
from monitor.pairs.course import AGES_DAYS
from schemas.errors import UserError
from schemas.readers.writer import omm_json_lines
from schemas.settings.detection import DetectionSettings
from schemas.settings.pairs import PairSettings
from schemas.settings.training import TrainingSettings
from stream.simulation.craft import START_DAY, new_craft
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky
from stream.training.hourly import split_by_pair, train_hourly
from stream.training.left_out import read_left_out
from stream.training.natural import natural_pairs
from stream.training.past import Past
from stream.training.recipe import new_anchor_ae, new_pairwatch, training_windows
from stream.training.verdict import grafts
from stream.weights import load_weights, weights_hash
from stream.weights.files import completed
from tests.support import ROOT

SMALL = {"anchor_epochs": 20, "pair_windows": 48, "pair_epochs": 1, "approaches": 2, "verdict_steps": 10, "grafts": 40}


@pytest.fixture(scope="module")
def past():
    """Forty days of thirty pairs, each some 15 km apart."""
    pair, side = np.divmod(np.arange(60), 2)
    orbits = new_orbits(
        60,
        START_DAY,
        700.0 + 5 * pair,
        inclination_rad=1.2,
        raan_rad=0.2 * pair,
        eccentricity=1e-3,
        mean_anomaly_rad=2e-3 * side,
    )
    return Past(Sky(new_craft(orbits), seed=1).sets(40))


@pytest.fixture(scope="module")
def history_file(past, tmp_path_factory):
    path = tmp_path_factory.mktemp("history") / "sets.jsonl"
    path.write_bytes(b"".join(omm_json_lines(past.sets)))
    return path


def train(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "stream", "train", *arguments], capture_output=True, text=True, cwd=ROOT
    )


def test_the_command_rebuilds_both_models_and_does_so_repeatably(past, history_file, tmp_path):
    result = train(history_file, "--out", tmp_path / "new", *(f"--set=training.{k}={v}" for k, v in SMALL.items()))
    assert result.returncode == 0, result.stderr
    weights, shipped, settings = load_weights(tmp_path / "new"), load_weights(), TrainingSettings(**SMALL)
    assert weights_hash(weights)[:12] in result.stdout
    assert weights.keys() == shipped.keys()
    assert not np.array_equal(weights["verdict.positions"], shipped["verdict.positions"])
    assert weights_hash(weights) == weights_hash(
        new_pairwatch(past, shipped | new_anchor_ae(past, shipped, settings), (), settings)
    )

    outcomes = (
        Monitor(DetectionSettings(pairs=PairSettings(use_pairwatch=False)), weights)
        .process(past.sets, "replay")
        .outcomes
    )
    assert 0.01 < np.mean(outcomes["anomalous"][outcomes["scored"]] != 0) < 0.025


def test_a_file_that_is_not_weights_is_never_overwritten(history_file):
    before = history_file.read_bytes()
    result = train(history_file, "--out", history_file)
    assert (result.returncode, history_file.read_bytes()) == (1, before)
    assert "choose another --out" in result.stderr


def test_objects_that_are_left_out_appear_in_no_window(past):
    left_out = set(past.norad_ids[:15].tolist())
    natural, approaches = training_windows(past, left_out, TrainingSettings(**SMALL | {"approaches": 8}))
    assert len(natural) > 30 and len(approaches) == 24
    assert not left_out & {norad_id for sample in natural + approaches for norad_id in sample.pair}
    seen = natural_pairs(past.sets, load_weights(), left_out, np.random.default_rng(0)).norad_ids
    assert len(seen) > 30 and left_out.isdisjoint(seen.flat)
    training, calibration = split_by_pair(natural, 0.25)
    assert calibration and not {s.pair for s in training} & {s.pair for s in calibration}


def test_the_papers_recipe_gives_its_model_and_a_calibrated_score(past):
    settings = TrainingSettings(**SMALL | {"pairs": "neighbors", "channels": "paper", "approaches": 0})
    natural, approaches = training_windows(past, (), settings)
    weights = train_hourly(natural, approaches, settings)
    assert sum(array.size for name, array in weights.items() if name.startswith(NETWORK_PREFIX)) == 122_507
    scorer = HourlyScorer(completed(weights))
    scores = sorted(scorer.calibrated(scorer.raw_scores(s.window for s in split_by_pair(natural, 0.25)[1])))
    np.testing.assert_allclose(scores, np.linspace(0, 1, len(scores)), atol=0.01)


def test_a_grafts_burns_show_only_with_the_movers_next_set_and_account_for_its_drift(past):
    natural = natural_pairs(past.sets, load_weights(), (), np.random.default_rng(0))
    courses, _ = grafts(natural, 50, True, np.random.default_rng(0))
    known = courses["known"][:, :-1]
    climbed_km = np.diff(courses["above_km"])[known]
    risen_km = (courses["rise_km"][:, 1:, 1] - courses["rise_km"][:, 1:, 0])[known]
    has_new_set = (np.diff(courses["set_age_days"], axis=1) < np.diff(-AGES_DAYS)[:, None] - 1e-3).any(axis=2)[known]

    assert np.abs(climbed_km).max() > 1
    np.testing.assert_allclose(risen_km, climbed_km, atol=0.02)
    assert np.abs(climbed_km[~has_new_set]).max() < 0.02


def test_without_pytorch_the_command_says_how_to_get_it(history_file):
    program = "import sys; sys.modules['torch'] = None; from stream.cli.main import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "train", history_file], capture_output=True, text=True, cwd=ROOT
    )

    assert result.returncode == 1 and "pip install '.[train]'" in result.stderr


def test_too_little_history_is_refused_with_what_is_missing(past):
    few_objects, few_days = Past(past.sets[past.sets["norad_id"] < 90_003]), Past(past.sets[: len(past.sets) // 10])
    with pytest.raises(UserError, match="needs 1,000 sets"):
        new_anchor_ae(few_objects, load_weights(), TrainingSettings(**SMALL))
    with pytest.raises(UserError, match="--only anchor-ae"):
        new_pairwatch(few_objects, load_weights(), (), TrainingSettings(**SMALL))
    with pytest.raises(UserError, match=r"training\.approaches=0"):
        new_pairwatch(few_days, load_weights(), (), TrainingSettings(**SMALL, channels="compressed"))


@pytest.mark.parametrize(
    "text",
    [
        "norad_id,other_norad_id\n1,2\n3,\n",
        "\ufeffKnown pairs\r\n\r\nNote;Other NORAD ID;NORAD ID\r\nx;2;1\r\n;;\r\ny;3;1\r\n",
        "1\t2\n2\t3\n",
    ],
)
def test_pairs_to_leave_out_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs.csv").write_text(text)
    assert read_left_out(tmp_path / "pairs.csv") == {1, 2, 3}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("norad_id,other_norad_id\n1,2\n3,ISS\n", "line 3"), ("hello\n", "other_norad_id"), ("", "empty")],
)
def test_a_bad_table_of_pairs_is_an_error(tmp_path, text, cause):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_left_out(tmp_path / "pairs.csv")
