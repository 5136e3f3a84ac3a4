import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from monitor.catalog.records import INCLINATION, OUTCOME, BurnNews
from monitor.models.anchor_ae import AnchorAEs
from monitor.models.anchor_network import NETWORK, PARAMETERS, initial_parameters, reconstruct, train
from monitor.orbits.mean import LEO, REGIMES
from stream.weights import load_weights
from tests.models.plain import plain_anchor_step, plain_autoencoder

WEIGHTS = load_weights()


def trained_plainly(parameters, batches, anchor_weight=0.1):
    model = plain_autoencoder().double()
    vector_to_parameters(torch.tensor(parameters).double(), model.parameters())
    optimizer = torch.optim.Adam(model.parameters())
    for batch in torch.tensor(batches).double():
        plain_anchor_step(model[:7], model[7:], optimizer, batch, anchor_weight)
    return model.requires_grad_(False)


def outcomes_of(scaled, rows=0):
    outcomes = np.zeros(len(scaled), OUTCOME)
    outcomes["row"], outcomes["scaled"], outcomes["scored"] = rows, scaled, True
    return outcomes


def started(count=1):
    models = AnchorAEs(WEIGHTS)
    models.start(np.arange(count), np.arange(count) % len(REGIMES))
    return models


def scored(models, scaled):
    outcomes = outcomes_of(scaled)
    models.score_and_learn(outcomes)
    return outcomes


def network_of(models):
    return models.snapshot()["models"]["network"][0]


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(0, 0.7, (count, 6)).astype(np.float32)


def test_the_network_has_the_papers_size():
    assert PARAMETERS == sum(p.numel() for p in plain_autoencoder().parameters()) == 683


@pytest.mark.parametrize(("anchored", "repeats"), [(True, 1), (False, 1), (True, 2), (True, 8)])
def test_training_equals_autograd_and_adam(anchored, repeats):
    """Repeated samples make ties among the nearest latents."""
    start = initial_parameters(np.random.default_rng(1))
    batches = noise(30 * 16 // repeats).repeat(repeats, axis=0).reshape(30, 16, 6)
    networks = np.zeros(1, NETWORK)
    networks["parameters"][0, :PARAMETERS] = start
    train(networks, batches.mT[None], anchored)
    plain = trained_plainly(start, batches, 0.1 * anchored)

    expected = parameters_to_vector(plain.parameters()).numpy()
    assert np.abs(expected - start).max() > 0.01
    np.testing.assert_allclose(networks["parameters"][0, :PARAMETERS], expected, atol=2e-5)
    samples = noise(37, seed=2)
    outputs, latents = reconstruct(networks[0], samples)
    np.testing.assert_allclose(outputs, plain(torch.tensor(samples).double()), atol=1e-4)
    np.testing.assert_allclose(latents, plain[:7](torch.tensor(samples).double()), atol=1e-4)


def test_it_learns_one_step_from_each_sixteen_normal_sets_and_nothing_from_the_rest():
    outcomes = outcomes_of(noise(100))
    outcomes["scaled"][::7, 0] = 300
    outcomes["burn_news"][3::10] = BurnNews.GREW
    outcomes["scored"][5::20] = False
    models = started()
    models.score_and_learn(outcomes)

    normal = outcomes["scaled"][outcomes["scored"] & (outcomes["burn_news"] == 0) & (outcomes["anomalous"] == 0)]
    assert normal.max() < 300
    assert network_of(models)["steps"] == len(normal) // 16 == 4
    plain = trained_plainly(WEIGHTS["anchor.parameters"][LEO], normal[:64].reshape(4, 16, 6))
    expected = parameters_to_vector(plain.parameters())
    np.testing.assert_allclose(network_of(models)["parameters"][:PARAMETERS], expected, atol=2e-5)


def test_an_object_gets_the_same_bits_alone_in_a_crowd_and_across_a_restart():
    random = np.random.default_rng(3)
    together = outcomes_of(random.standard_t(3, (20_000, 6)), random.integers(67, size=20_000))
    alone = together[together["row"] == 4]
    crowd = started(67)
    crowd.score_and_learn(together)

    alone["row"], models = 0, started()
    for part in np.array_split(alone, 9):
        models.score_and_learn(part)
        saved, models = models.snapshot(), AnchorAEs(WEIGHTS)
        models.restore(saved)
    assert network_of(models)["steps"] > 10
    assert np.array_equal(alone["error_sigmas"], together["error_sigmas"][together["row"] == 4])
    assert models.snapshot()["models"][0].tobytes() == crowd.snapshot()["models"][4].tobytes()


def test_a_reused_row_keeps_nothing_of_its_last_object():
    models = started()
    scored(models, noise(40))
    models.start(np.array([0]), np.array([LEO]))
    assert models.snapshot()["models"].tobytes() == started().snapshot()["models"].tobytes()


@pytest.mark.parametrize("regime", range(len(REGIMES)))
@pytest.mark.parametrize("size", [30, -1e3, 1e5, 1e30, -np.inf, np.nan])
def test_a_burn_is_blamed_on_its_own_element_and_does_no_harm(regime, size):
    scaled = noise(60).clip(-1, 1)
    scaled[20, INCLINATION] = size
    models = started()
    models.start(np.array([0]), np.array([regime]))
    outcomes = scored(models, scaled)
    assert outcomes["anomalous"][20] == 1 << INCLINATION
    assert np.count_nonzero(outcomes["anomalous"]) == 1
    assert np.isfinite(outcomes["error_sigmas"]).all()


def test_a_recurring_anomaly_is_never_learned():
    scaled = noise(5000)
    scaled[::10, 0] = 25
    assert scored(started(), scaled)["anomalous"][::10].all()


def test_after_a_lasting_change_it_flags_at_first_and_then_learns_again():
    models = started()
    scored(models, noise(160))
    steps = network_of(models)["steps"]
    flagged = scored(models, noise(1000, seed=1) + np.array([20, 0, 0, 0, 0, 0]))["anomalous"] != 0
    assert flagged[:20].all()
    assert flagged[-500:].mean() < 0.02
    assert network_of(models)["steps"] > steps + 30


def test_a_slow_change_is_followed_without_anomalies():
    drift = np.linspace(0, 15, 3000)[:, None] * np.array([1, 0, 0, 0, 0, -1])
    assert np.mean(scored(started(), noise(3000) + drift)["anomalous"] != 0) < 0.02
    assert scored(started(), noise(1) + drift[-1])["anomalous"][0]
