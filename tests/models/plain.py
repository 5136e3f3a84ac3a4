"""Both papers' equations in plain PyTorch. The fast models are checked and timed against these."""

import torch
from torch import nn
from torch.nn import functional


def plain_autoencoder():
    """The first seven modules are the encoder."""

    def hidden(inputs, outputs):
        return nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.LeakyReLU(0.2)

    return nn.Sequential(
        *hidden(6, 16), *hidden(16, 8), nn.Linear(8, 5), *hidden(5, 8), *hidden(8, 16), nn.Linear(16, 6)
    )


def plain_anchor_step(encoder, decoder, optimizer, batch, anchor_weight=0.1):
    latents = encoder(batch)
    nearest = torch.cdist(latents, latents).topk(4, largest=False).values[:, 1:]  # the first is the latent itself
    loss = functional.mse_loss(decoder(latents), batch) + anchor_weight * nearest.mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def plain_pairwatch(parameters, windows):
    """Each hour's squared error and discrepancy, from named parameters and (windows, hours, channels)."""

    def linear(name, values):
        return functional.linear(values, parameters[f"{name}.weight"], parameters[f"{name}.bias"])

    def norm(name, values):
        return functional.layer_norm(values, (64,), parameters[f"{name}.weight"], parameters[f"{name}.bias"])

    def bandwidth(name, values):
        return functional.softplus(linear(name, values)).clamp(min=0.5).mT[..., None]

    hours = torch.arange(windows.shape[1], dtype=windows.dtype)
    hours_apart_squared = (hours[:, None] - hours) ** 2
    geometry = torch.cat([windows, windows.abs()], dim=-1)
    distance_squared = ((geometry[:, :, None] - geometry[:, None]) ** 2).sum(-1)[:, None]
    hidden, discrepancy = linear("embed", windows) + parameters["positions"], 0
    for layer in ("layers.0", "layers.1"):
        queries, keys, values = linear(f"{layer}.project", hidden).unflatten(-1, (3, 4, 16)).permute(2, 0, 3, 1, 4)
        sigma, beta = bandwidth(f"{layer}.sigma", hidden), bandwidth(f"{layer}.beta", geometry)
        alpha = parameters[f"{layer}.alpha"].sigmoid()[:, None, None]
        log_series = (queries @ keys.mT / 16**0.5).log_softmax(-1)
        log_prior = (-hours_apart_squared / sigma**2 - alpha * distance_squared / beta**2).log_softmax(-1)
        series, prior = log_series.exp(), log_prior.exp()
        divergence = (prior * (log_prior - log_series)).sum(-1) + (series * (log_series - log_prior)).sum(-1)
        discrepancy = discrepancy + divergence.mean(1) / 2
        mixed = (series @ values).transpose(1, 2).flatten(2)
        hidden = norm(f"{layer}.first_norm", hidden + linear(f"{layer}.merge", mixed))
        widened = functional.gelu(linear(f"{layer}.widen", hidden))
        hidden = norm(f"{layer}.second_norm", hidden + linear(f"{layer}.narrow", widened))
    return ((linear("reconstruct", hidden) - windows) ** 2).sum(-1), discrepancy


def plain_pairwatch_score(parameters, windows):
    error, discrepancy = plain_pairwatch(parameters, windows)
    return ((-discrepancy).softmax(-1) * error).sum(-1)
