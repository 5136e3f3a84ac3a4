"""Reads and writes a weights file."""

import hashlib
import logging
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from monitor.arrays import State
from monitor.models.pair_scorer import GRAPH_PREFIX, VERDICT_PREFIX
from schemas.errors import UserError

VERSION = 2  # 1 has no verdict head, and always has PairWatch in its hourly form
VERSION_KEY, HASH_KEY = "orbwatch_weights_version", "sha256"
SHIPPED = Path(__file__).with_name("shipped.safetensors")
GRAPHS = Path(__file__).with_name("graphs")

log = logging.getLogger(__name__)


def load_weights(path: Path | str | None = None) -> State:
    """The named arrays of a file that `orbwatch train` wrote; by default the shipped one."""
    path = Path(path or SHIPPED)
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = metadata.get(VERSION_KEY, "")
            if not version.isdecimal():
                raise UserError(f"{path} does not hold orbwatch weights. Make such a file with `orbwatch train`.")
            if int(version) > VERSION:
                raise UserError(
                    f"{path} has weights of format version {version}, and this release reads up to {VERSION}. "
                    "Upgrade orbwatch."
                )
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise UserError(f"Cannot read weights from {path}: {error}. Make the file with `orbwatch train`.") from error
    # The kernels check no bounds, so they must get exactly what training wrote.
    if weights_hash(weights) != metadata.get(HASH_KEY):
        raise UserError(f"{path} is damaged or was edited. Copy it again, or rebuild it with `orbwatch train`.")
    if not _has_verdict(weights):
        log.warning("%s has no verdict head, so pairs are judged with the shipped one. Its scores still apply.", path)
    return completed(weights)


def completed(weights: State) -> State:
    """All that the monitor needs: with this release's graphs, and with the shipped verdict head if they have none."""
    if not _has_verdict(weights):
        weights = weights | {name: array for name, array in load_weights().items() if name.startswith(VERDICT_PREFIX)}
    return weights | _graphs()


def trained_part(weights: State) -> State:
    """What is stored and hashed."""
    return {name: array for name, array in weights.items() if not name.startswith(GRAPH_PREFIX)}


def _has_verdict(weights: State) -> bool:
    return any(name.startswith(VERDICT_PREFIX) for name in weights)


@cache
def _graphs() -> State:
    return {GRAPH_PREFIX + path.stem: np.fromfile(path, np.uint8) for path in GRAPHS.glob("*.onnx")}


def save_weights(weights: State, path: Path) -> None:
    arrays = {name: np.array(array, order="C") for name, array in trained_part(weights).items()}
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(save(arrays, {VERSION_KEY: str(VERSION), HASH_KEY: weights_hash(arrays)}))
    partial.replace(path)


def weights_hash(weights: State) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(trained_part(weights).items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
