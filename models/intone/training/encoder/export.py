"""The trained network as an int8 ONNX graph that runs one block and keeps its keys and values."""

import json
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor, nn

from intone.contours.blocks import CONTEXT_TOKENS, MEL_BANDS, TOKEN_FRAMES
from intone.training.encoder.network import HEAD_WIDTH, KERNEL, Layer, Network, Tokens

_FUSED = "com.microsoft"  # onnxruntime's own operators
# Weights use 7 bits: with 8, the products saturate on AVX2 processors that lack VNNI.
_LARGEST_WEIGHT = 63


def export(network: Network, sample: Tokens, about: dict[str, Any]) -> bytes:
    """`sample` is training audio, which shows how large each channel gets."""
    graph = _Graph(_input_peaks(network, sample))
    width = network.stem_in.out_features

    # The stem's convolutions are matrix products over gathered frames.
    offsets = np.arange(KERNEL)
    frames = TOKEN_FRAMES * np.arange(CONTEXT_TOKENS)[:, None, None] + offsets[:, None] + offsets
    count = graph.add("Shape", "positions")
    windows = graph.add("Gather", "mel", graph.add("Slice", frames, np.array([0]), count))
    hidden = graph.linear(graph.reshape(windows, 1, -1, KERNEL * MEL_BANDS), network.stem_in)
    hidden = graph.reshape(graph.gelu(hidden), 1, -1, KERNEL * width)
    hidden = graph.gelu(graph.linear(hidden, network.stem_out))
    hidden = graph.add("Add", hidden, graph.add("Gather", network.positions, "positions"))

    memory = []
    for index, layer in enumerate(network.layers):
        assert isinstance(layer, Layer)
        memory += [f"keys{index}", f"values{index}"]
        hidden = _layer(graph, hidden, layer, memory[-2:])

    balance = network.balance
    assert balance.running_mean is not None and balance.running_var is not None
    gain = (balance.running_var + balance.eps).rsqrt()
    contours = graph.add("LayerNormalization", hidden, gain, -balance.running_mean * gain)
    graph.node("Squeeze", [contours, np.array([0])], ["contours"])

    heads = width // HEAD_WIDTH
    inputs = [
        _port("mel", "frames", MEL_BANDS),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["tokens"]),
        *(_port(name, 1, heads, "past", HEAD_WIDTH) for name in memory),
    ]
    outputs = [
        _port("contours", "tokens", width),
        *(_port(f"next_{name}", 1, heads, "present", HEAD_WIDTH) for name in memory),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.weights),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
        doc_string=json.dumps(about),
    )
    return bytes(model.SerializeToString())


def _layer(graph: "_Graph", hidden: str, layer: Layer, memory: list[str]) -> str:
    projected = graph.normed_linear(hidden, layer.attention_norm, layer.attention_in)
    parts = [f"{projected}_{role}" for role in "qkv"]
    graph.node("Split", [projected], parts, axis=-1, num_outputs=3)
    attended = f"{projected}_attended"
    graph.node(
        "MultiHeadAttention",
        [*parts, "", "", "", *memory],
        [attended, *(f"next_{name}" for name in memory)],
        domain=_FUSED,
        num_heads=layer.attention_out.in_features // HEAD_WIDTH,
    )
    hidden = graph.add("Add", hidden, graph.linear(attended, layer.attention_out))
    fed = graph.gelu(graph.normed_linear(hidden, layer.feed_norm, layer.feed_in))
    return graph.add("Add", hidden, graph.linear(fed, layer.feed_out))


Operand = str | Tensor | NDArray[Any]


class _Graph:
    def __init__(self, input_peaks: dict[nn.Module, Tensor]) -> None:
        self._input_peaks = input_peaks
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(self, kind: str, inputs: list[Operand], outputs: list[str], **options: Any) -> None:
        self.nodes.append(helper.make_node(kind, [*map(self._name, inputs)], outputs, **options))

    def add(self, kind: str, *inputs: Operand, **options: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.node(kind, list(inputs), [output], **options)
        return output

    def reshape(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, np.array(shape))

    def gelu(self, value: str) -> str:
        return self.add("Gelu", value, domain=_FUSED)

    def linear(self, value: str, linear: nn.Linear, input_scale: Tensor | float = 1.0) -> str:
        weight = (linear.weight * input_scale).T
        step = weight.abs().amax(0).clamp(min=1e-12) / _LARGEST_WEIGHT
        steps = (weight / step).round().to(torch.int8)
        return self.add("DynamicQuantizeMatMul", value, steps, step, "", linear.bias, domain=_FUSED)

    def normed_linear(self, value: str, norm: nn.LayerNorm, linear: nn.Linear) -> str:
        # One int8 scale serves all channels, so the loud ones share their size with the weights.
        scale = (self._input_peaks[linear] / linear.weight.abs().amax(0)).sqrt().clamp(1e-3, 1e3)
        normal = self.add("LayerNormalization", value, norm.weight / scale, norm.bias / scale)
        return self.linear(normal, linear, scale)

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = operand.detach().numpy() if isinstance(operand, Tensor) else operand
        self.weights.append(numpy_helper.from_array(array, f"weight{len(self.weights)}"))
        return str(self.weights[-1].name)


def _input_peaks(network: Network, sample: Tokens) -> dict[nn.Module, Tensor]:
    peaks: dict[nn.Module, Tensor] = {}

    def record(module: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[module] = inputs[0].abs().flatten(0, -2).amax(0)

    linears = (module for module in network.modules() if isinstance(module, nn.Linear))
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    with torch.no_grad():
        network.eval()(sample)
    for hook in hooks:
        hook.remove()
    return peaks


def _port(name: str, *shape: int | str) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
