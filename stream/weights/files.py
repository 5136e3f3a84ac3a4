"""Reads and writes a weights file."""

import hashlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from monitor.arrays import State
from schemas.errors import UserError

VERSION = 1
VERSION_KEY = "orbwatch_weights_version"
SHIPPED = Path(__file__).with_name("shipped.safetensors")


def load_weights(path: Path | str | None = None) -> State:
    """The named arrays of a file that `orbwatch train` wrote; by default the shipped one."""
    path = Path(path or SHIPPED)
    try:
        with safe_open(path, "numpy") as file:
            version = (file.metadata() or {}).get(VERSION_KEY, "")
            if not version.isdecimal():
                raise UserError(f"{path} does not hold orbwatch weights. Make such a file with `orbwatch train`.")
            if int(version) > VERSION:
                raise UserError(f"{path} has weights of version {version}, and this release reads {VERSION}. Upgrade.")
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise UserError(f"Cannot read weights from {path}: {error}. Make the file with `orbwatch train`.") from error


def save_weights(weights: State, path: Path) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(
        save({name: np.array(array, order="C") for name, array in weights.items()}, {VERSION_KEY: str(VERSION)})
    )
    partial.replace(path)


def weights_hash(weights: State) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(weights.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
