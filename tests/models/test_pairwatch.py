import numpy as np
import pytest
import torch

from monitor.models.course_channels import SETTING, verdict_inputs
from monitor.models.pair_scorer import VERDICT_PREFIX, Graph, VerdictScorer
from monitor.models.pairwatch import PairWatch, Shape
from stream.training.natural import Collector
from stream.training.verdict import VERDICT_SHAPE
from stream.weights import load_weights
from tests.models.plain import plain_pairwatch
from tests.pairs.scenes import rendezvous
from tests.scenes import WEIGHTS, new_monitor


def papers_model(channels=3, sigma_hours=100.0):
    """With sharper attention than a new model has, so that a fault in it would show."""
    torch.manual_seed(0)
    model = PairWatch(Shape(336, channels)).requires_grad_(False)
    for layer in model.layers:
        layer.project.weight *= 3
        layer.sigma.bias.fill_(sigma_hours)
        layer.alpha.normal_()
        layer.first_norm.weight.uniform_(0.5, 1.5)
        layer.second_norm.bias.normal_(std=0.2)
    return model


@pytest.fixture(scope="module")
def courses():
    monitor = new_monitor()
    monitor.pairs.observer = collector = Collector(np.random.default_rng(0))
    monitor.process(rendezvous()[0], "simulated")
    return collector.pairs()[1:]


def test_the_papers_configuration_has_its_parameter_count():
    assert sum(parameter.numel() for parameter in PairWatch(Shape(336, 3)).parameters()) == 122_507


@pytest.mark.parametrize(
    ("channels", "sigma_hours", "scale", "first_known"),
    [(3, 100, 1, 0), (5, 100, 10, 0), (3, 5, 0, 200), (3, -3, 1, 200)],
)
def test_the_definition_and_its_graph_equal_the_dense_equations(channels, sigma_hours, scale, first_known):
    model = papers_model(channels, sigma_hours)
    window, known = scale * torch.randn(1, 336, channels).cumsum(1) / 10, torch.arange(336)[None] >= first_known
    error, discrepancy = plain_pairwatch({k: v.double() for k, v in model.state_dict().items()}, window.double())
    expected = ((-discrepancy[known]).softmax(-1) * error[known]).sum()
    weights = load_weights() | {f"new.{name}": tensor.numpy() for name, tensor in model.state_dict().items()}
    graph = Graph(f"hourly-{channels}", weights, "new.")

    np.testing.assert_allclose(model(window, known).score, expected, rtol=1e-3)
    np.testing.assert_allclose(graph([{"window": window.numpy(), "known": known.numpy()}]), expected, rtol=1e-3)


def test_the_verdicts_graph_is_that_of_the_definition(courses):
    model = PairWatch(VERDICT_SHAPE).requires_grad_(False)
    shipped = {name.removeprefix(VERDICT_PREFIX): torch.tensor(array) for name, array in WEIGHTS.items()}
    assert all("reconstruct" in name for name in model.load_state_dict(shipped, strict=False).missing_keys)
    windows, contexts = map(torch.from_numpy, verdict_inputs(*courses))
    expected = model(windows, windows[..., 0] > 0, contexts).log_odds

    assert expected.min() < 0 and expected.max() > 3
    np.testing.assert_allclose(VerdictScorer(WEIGHTS).log_odds(*courses), expected, atol=2e-3)


def test_a_verdict_depends_on_neither_its_call_nor_the_order_of_the_two(courses):
    scorer, (course, setting) = VerdictScorer(WEIGHTS), courses
    together = scorer.log_odds(course, setting)
    mirrored = course.copy()
    for name in ("ahead_km", "above_km", "drift_km_per_day", "drift_km_per_day2"):
        mirrored[name] *= -1
    for name in ("set_age_days", "rise_km", "turn_km"):
        mirrored[name] = course[name][..., ::-1]

    assert setting.dtype == SETTING
    assert together.tolist() == [scorer.log_odds(course[[i]], setting[[i]]).item() for i in range(len(course))]
    assert together.tolist() == scorer.log_odds(mirrored, setting).tolist()
