import numpy as np
import pytest
import torch

from monitor.models.pair_scorer import NETWORK_PREFIX
from monitor.models.pairwatch import PairWatch, window_scores
from monitor.models.pairwatch_compiled import CompiledPairWatch
from stream.weights import load_weights
from tests.models.plain import plain_pairwatch, plain_pairwatch_score

ALL_HOURS = np.ones((2, 336), bool)


def papers_model(sigma_hours=100.0):
    """With sharper attention than a new model has, so that a fault in it would show."""
    torch.manual_seed(0)
    model = PairWatch(channels=3)
    with torch.no_grad():
        for layer in model.layers:
            layer.project.weight *= 3
            layer.sigma.bias.fill_(sigma_hours)
            layer.alpha.normal_()
            layer.first_norm.weight.uniform_(0.5, 1.5)
            layer.second_norm.bias.normal_(std=0.2)
    return model


def windows_of(channels, scale=1.0):
    torch.manual_seed(1)
    return scale * torch.randn(2, 336, channels).cumsum(1) / 10


def assert_compiled_equals_plain(parameters, windows, tolerance):
    compiled = CompiledPairWatch({name: tensor.numpy() for name, tensor in parameters.items()})
    expected = plain_pairwatch_score({name: tensor.double() for name, tensor in parameters.items()}, windows.double())
    np.testing.assert_allclose(compiled(windows.numpy(), ALL_HOURS), expected, rtol=tolerance)


def test_the_papers_configuration_has_its_parameter_count():
    assert sum(parameter.numel() for parameter in PairWatch(channels=3).parameters()) == 122_507


@pytest.mark.parametrize(("sigma_hours", "scale"), [(100, 1), (100, 30), (100, 0), (5, 1), (-3, 1)])
def test_scores_equal_the_dense_equations(sigma_hours, scale):
    assert_compiled_equals_plain(papers_model(sigma_hours).state_dict(), windows_of(3, scale), 1e-4)


def test_the_shipped_model_equals_them_too():
    parameters = {
        name.removeprefix(NETWORK_PREFIX): torch.tensor(array)
        for name, array in load_weights().items()
        if name.startswith(NETWORK_PREFIX)
    }
    assert_compiled_equals_plain(parameters, windows_of(5), 1e-4)


@pytest.mark.parametrize("sigma_hours", [100, 2])
def test_the_trainable_form_has_the_dense_equations_values_and_gradients(sigma_hours):
    model, windows = papers_model(sigma_hours), windows_of(3)
    parameters = {name: value.detach().double().requires_grad_() for name, value in model.named_parameters()}
    for found, expected in zip(model(windows), plain_pairwatch(parameters, windows.double()), strict=True):
        np.testing.assert_allclose(found.detach(), expected.detach(), rtol=1e-3, atol=1e-5)
        weights = torch.rand(found.shape)
        slopes = torch.autograd.grad((found * weights).sum(), model.parameters(), retain_graph=True, allow_unused=True)
        wanted = torch.autograd.grad(
            (expected * weights).sum(), parameters.values(), retain_graph=True, allow_unused=True
        )
        for name, slope, wanted_slope in zip(parameters, slopes, wanted, strict=True):
            if wanted_slope is not None:
                assert (slope - wanted_slope).norm() <= 1e-3 * wanted_slope.norm(), name


def test_only_known_hours_count():
    model, windows, known = papers_model(), windows_of(3), np.arange(336) >= 200
    compiled = CompiledPairWatch({name: tensor.numpy() for name, tensor in model.state_dict().items()})
    with torch.no_grad():
        error, discrepancy = plain_pairwatch(model.state_dict(), windows)
        expected = ((-discrepancy[:, 200:]).softmax(-1) * error[:, 200:]).sum(-1)
        np.testing.assert_allclose(window_scores(*model(windows), torch.tensor(known)), expected, rtol=1e-4)
    np.testing.assert_allclose(compiled(windows.numpy(), ALL_HOURS & known), expected, rtol=1e-4)
