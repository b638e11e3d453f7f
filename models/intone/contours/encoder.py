"""Learned contours: a small transformer that reads speech once, a block at a time.

A block attends to itself and to the earlier blocks of its context, whose keys and values are kept.
Each runs alone, so that no other stream moves the int8 scales.
"""

import json
from typing import Any

import numpy as np

from intone.contours.blocks import Block
from intone.errors import ModelError
from intone.frames import Floats


class Encoder:
    """The network, shared by all streams."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime  # a model with no encoder never pays for it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"the encoder does not load: {error}") from error
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self._inputs = [port.name for port in inputs]
        self._outputs = [port.name for port in outputs]
        self._no_memory = [
            np.zeros([size if isinstance(size, int) else 0 for size in port.shape], np.float32)
            for port in inputs[2:]
        ]
        self.width: int = outputs[0].shape[-1]

    @property
    def about(self) -> dict[str, Any]:
        """The `settings` that it was trained with, and the `speakers` that it has heard."""
        about: dict[str, Any] = json.loads(self._session.get_modelmeta().description)
        return about

    def run(self, block: Block, memory: list[Floats]) -> tuple[Floats, list[Floats]]:
        """The block's contours (tokens, width), and the memory to pass with the next block."""
        positions = np.arange(block.position, block.position + block.tokens)
        feeds = (block.mel, positions, *(memory if block.position else self._no_memory))
        contours, *memory = self._session.run(
            self._outputs, dict(zip(self._inputs, feeds, strict=True))
        )
        return contours, memory
