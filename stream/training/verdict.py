"""Trains PairWatch's verdict to tell grafted steering from what real pairs do."""

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from monitor.arrays import Floats, Ints, Records, State
from monitor.models.course_channels import CHANNELS, CONTEXT, verdict_inputs
from monitor.models.pair_scorer import VERDICT_PREFIX
from monitor.models.pairwatch import PairWatch, Shape
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.pairs.course import POINTS
from monitor.pairs.motion.relative import HIGH_ORBIT_SCALE
from schemas.errors import UserError
from schemas.settings.training import TrainingSettings
from stream.training.grafts import grafted
from stream.training.natural import NaturalPairs

VERDICT_SHAPE = Shape(POINTS, CHANNELS, width=32, context=CONTEXT)
STEERED, IDLE, NATURAL = 48, 16, 64  # windows in a batch. Idle grafts keep grafting itself from being a clue.
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.05
ERROR_WEIGHT, DISCREPANCY_WEIGHT = 0.01, 0.03
EASY_WEIGHT = 0.05  # how often a natural window that scores 0 is drawn, against one that scores 1
GRAFT_SHARES = (0.65, 0.25, 0.1)  # on low pairs, on high ones, and on high ones whose sets come seldom
SPARSE_SET_AGE_DAYS = 2.5
TAME_RISE_KM, TAME_HEIGHT_KM = 1.5, 15.0  # a pair whose own burns did more would not keep to a graft's plan
FEWEST_POINTS = 5
NOISE = 0.15  # in every channel. Without it, the network knows its own pairs far better than any others.
SHIFT_SHARE, SHIFTED_KM = 0.5, (2.0, 60.0)  # of a separation, which counts as within these bounds


def _evenly(keys: Ints) -> Floats:
    """Weights under which a key with many windows counts for only a little more than one with few."""
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True, axis=0)
    return 1 / np.sqrt(counts[inverse.ravel()])


def graft_weights(natural: NaturalPairs) -> Floats:
    """Whoever steers picks a target, not a pair: an object in a crowd is no likelier one than a lone object."""
    courses, settings = natural.courses, natural.settings
    is_high = settings["sma_km"] > HIGH_ORBIT_KM
    scale = np.where(is_high, HIGH_ORBIT_SCALE**2, 1)
    risen_km = np.abs(courses["rise_km"][:, POINTS // 3 :]).sum(axis=(1, 2))
    usable = (np.abs(courses["above_km"]).max(axis=1) < TAME_HEIGHT_KM * scale) & (settings["eccentricity"] < 0.1)
    usable &= courses["known"].sum(axis=1) >= FEWEST_POINTS
    weights = usable * _evenly(natural.norad_ids) ** 2 / np.sqrt(1 + settings["crowd"])
    weights /= 1 + (risen_km / (TAME_RISE_KM * scale)) ** 2
    is_sparse = np.median(courses["set_age_days"][:, POINTS // 2 :].min(axis=2), axis=1) > SPARSE_SET_AGE_DAYS
    for part, share in zip((~is_high, is_high & ~is_sparse, is_high & is_sparse), GRAFT_SHARES, strict=True):
        weights[part] *= share / max(weights[part].sum(), 1e-9)
    return weights


def grafts(natural: NaturalPairs, count: int, is_news: bool, rng: np.random.Generator) -> tuple[Records, Records]:
    weights, courses, used = graft_weights(natural), [], []
    if not weights.any():
        raise UserError("No pair stays in like, round orbits for days. Give a few weeks of the whole catalog.")
    for index in rng.choice(len(weights), 20 * count, p=weights / weights.sum()):
        if (course := grafted(rng, natural.courses[index], natural.settings[index], is_news)) is not None:
            courses.append(course)
            used.append(index)
        if len(used) == count:
            break
    return np.stack(courses), natural.settings[used]


def _shift_along_track(courses: Records, settings: Records, rng: np.random.Generator) -> None:
    """A real pair would have done the same a little nearer or farther, and few hard ones are there to learn from."""
    scale = np.where(settings["sma_km"] > HIGH_ORBIT_KM, HIGH_ORBIT_SCALE, 1)
    apart_km = np.abs(courses["ahead_km"][:, -1]).clip(*np.outer(SHIFTED_KM, scale))
    courses["ahead_km"] += rng.normal(0, SHIFT_SHARE * apart_km)[:, None]


def _blurred(windows: torch.Tensor) -> torch.Tensor:
    """With noise, and some begin later, as after a cold start. What is cut is older than any graft's news."""
    first = torch.randint(-2 * POINTS, POINTS // 3, (len(windows), 1, 1))
    known = windows[..., :1] * (torch.arange(POINTS)[:, None] >= first)
    return known * (windows + NOISE * torch.randn_like(windows) * (torch.arange(CHANNELS) > 0))


def fit_verdict(
    natural: NaturalPairs,
    steered: tuple[Records, Records],
    idle: tuple[Records, Records],
    steps: int,
    seed: int,
    geometric: bool = True,
) -> State:
    torch.set_num_threads(1)  # sums differ with the number of threads
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    courses, settings = map(np.concatenate, zip(natural[1:], steered, idle, strict=True))
    first_steered, first_idle = len(natural.courses), len(natural.courses) + len(steered[0])
    evenness, hardness = torch.from_numpy(_evenly(natural.norad_ids)), torch.full((first_steered,), 0.2)
    labels = torch.cat([torch.zeros(NATURAL), torch.ones(STEERED), torch.zeros(IDLE)])

    network = PairWatch(VERDICT_SHAPE, geometric)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=steps + 2, pct_start=0.1)
    for step in tqdm(range(steps), "Training the verdict", unit="batch", disable=None, leave=False):
        if step % 50 == 0:
            drawn = torch.multinomial(evenness * (hardness + EASY_WEIGHT), 50 * NATURAL, True).view(50, NATURAL)
        chosen = drawn[step % 50]
        others = torch.randint(first_steered, first_idle, (STEERED,)), torch.randint(first_idle, len(courses), (IDLE,))
        batch = torch.cat([chosen, *others]).numpy()
        varied, setting = courses[batch], settings[batch]
        _shift_along_track(varied[:NATURAL], setting[:NATURAL], rng)
        windows, contexts = map(torch.from_numpy, verdict_inputs(varied, setting))
        seen = _blurred(windows)
        reading = network(seen, seen[..., 0] > 0, contexts)
        loss = functional.binary_cross_entropy_with_logits(reading.log_odds, labels)
        optimizer.zero_grad()
        (loss + ERROR_WEIGHT * reading.error.mean() + DISCREPANCY_WEIGHT * reading.discrepancy.mean()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        hardness[chosen] = reading.log_odds[:NATURAL].detach().sigmoid()
    # Reconstruction only steadies the training, and the verdict's graph has no place for it.
    return {name: tensor.numpy() for name, tensor in network.state_dict().items() if "reconstruct" not in name}


def train_verdict(natural: NaturalPairs, settings: TrainingSettings, geometric: bool = True) -> State:
    rng = np.random.default_rng(settings.seed)
    steered, idle = grafts(natural, settings.grafts, True, rng), grafts(natural, settings.grafts // 4, False, rng)
    parameters = fit_verdict(natural, steered, idle, settings.verdict_steps, settings.seed, geometric)
    return {VERDICT_PREFIX + name: array for name, array in parameters.items()}
