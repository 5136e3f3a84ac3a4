"""Reads and writes a weights file."""

import hashlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from monitor.arrays import State
from schemas.errors import UserError

VERSION = 1
VERSION_KEY, HASH_KEY = "orbwatch_weights_version", "sha256"
SHIPPED = Path(__file__).with_name("shipped.safetensors")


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
    return weights


def save_weights(weights: State, path: Path) -> None:
    arrays = {name: np.array(array, order="C") for name, array in weights.items()}
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(save(arrays, {VERSION_KEY: str(VERSION), HASH_KEY: weights_hash(arrays)}))
    partial.replace(path)


def weights_hash(weights: State) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(weights.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
