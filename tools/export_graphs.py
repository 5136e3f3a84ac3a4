"""Exports PairWatch's ONNX graphs, without weights. Run it after any change to the network or to its shapes."""

from pathlib import Path

import onnx
import torch
from onnxscript.optimizer import optimize
from torch.func import functional_call

from monitor.models.hourly_channels import WINDOW_HOURS
from monitor.models.pairwatch import PairWatch, Shape
from stream.training.verdict import VERDICT_SHAPE
from stream.weights.files import GRAPHS

SHAPES = {"verdict": VERDICT_SHAPE, "hourly-3": Shape(WINDOW_HOURS, 3), "hourly-5": Shape(WINDOW_HOURS, 5)}


class _GivenWeights(torch.nn.Module):
    """As inputs, weights cannot be folded into the graph."""

    def __init__(self, shape):
        super().__init__()
        self.networks, self.has_verdict = [PairWatch(shape)], bool(shape.context)

    def forward(self, window, second, weights):
        inputs = (window, window[..., 0] > 0, second) if self.has_verdict else (window, second)
        named = dict(zip(self.networks[0].state_dict(), weights, strict=True))
        return functional_call(self.networks[0], named, inputs).log_odds


def export(shape: Shape, path: Path) -> None:
    module = _GivenWeights(shape).eval()
    weights = module.networks[0].state_dict()
    second = torch.ones(1, shape.context) if shape.context else torch.ones(1, shape.tokens, dtype=torch.bool)
    inputs = torch.ones(1, shape.tokens, shape.channels), second, list(weights.values())
    names = ["window", "context" if shape.context else "known", *weights]
    program = torch.onnx.export(module, inputs, input_names=names, opset_version=20, optimize=False, verbose=False)
    optimize(program.model, output_size_limit=1024)  # the runtime folds the large constants when it loads the graph
    model = program.model_proto
    graph = model.graph
    del graph.input[2:], graph.value_info[:], graph.metadata_props[:]
    # Given once for a session and not with each call, the runtime can pack them.
    for name, tensor in weights.items():
        given = graph.initializer.add(name=name, dims=tensor.shape, data_type=onnx.TensorProto.FLOAT)
        given.data_location = onnx.TensorProto.EXTERNAL
        given.external_data.add(key="location", value="given")
    for part in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    path.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    GRAPHS.mkdir(exist_ok=True)
    for name, shape in SHAPES.items():
        export(shape, GRAPHS / f"{name}.onnx")
