"""The trained weights of both models, as one safetensors file."""

from stream.weights.files import load_weights, save_weights, weights_hash

__all__ = ["load_weights", "save_weights", "weights_hash"]
