"""Where a second of audio's time goes, and each stage's floor: python -m benchmarks.stages

A floor is the stage's multiply-adds, counted from its method, at the rate of a large matrix
product on this core. No stage that branches or recurses can come near it.
"""

import math
import time
from collections import Counter
from contextlib import ExitStack
from unittest import mock

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import intone
from benchmarks.common import cpu_times, talk
from intone.audio.activity import ActivityDetector
from intone.contours.blocks import TOKEN_FRAMES, BlockCutter
from intone.contours.encoder import Encoder
from intone.contours.tracker import COLUMNS, ContourTracker
from intone.features.extractor import OpenUtterance
from intone.features.segmenter import Segmenter
from intone.frames import SAMPLE_RATE
from intone.storage import load_model
from intone.stream import Stream

SECONDS, REPEATS = 60, 5
STAGES = {
    "Voice activity": (ActivityDetector, "push"),
    "Contours": (ContourTracker, "push"),
    "Segments": (Segmenter, "push"),
    "Functionals": (OpenUtterance, "add"),
    "Mel spectrum": (BlockCutter, "cut"),
    "Encoder": (Encoder, "run"),
    "Scores and events": (Stream, "_report"),
}
REST = "Ingest and glue"


def peak_rate(operator, input_type, weight_type):
    """Multiply-adds a second."""
    inputs, weights = np.ones((256, 512), input_type), np.ones((512, 512), weight_type)
    port = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(inputs.dtype), None)
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", "w"], ["y"])],
        "peak",
        [port],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (seconds,) = cpu_times(lambda: session.run(None, {"x": inputs}), repeats=200)
    return 256 * weights.size / seconds


def profile(recognizer, chunks):
    """Seconds in each stage, and counts of tokens and segments, for one second of audio."""
    totals = Counter()

    def timed(name, method):
        def call(*arguments):
            started = time.perf_counter()
            result = method(*arguments)
            totals[name] += time.perf_counter() - started
            totals["segments"] += name == "Functionals"
            totals["tokens"] += result.tokens if name == "Mel spectrum" else 0
            return result

        return call

    with ExitStack() as patches:
        for name, (owner, method) in STAGES.items():
            patches.enter_context(
                mock.patch.object(owner, method, timed(name, getattr(owner, method)))
            )
        started = time.perf_counter()
        for _ in range(REPEATS):
            stream = recognizer.stream(interim_results=len(chunks) > 1)
            for chunk in chunks:
                stream.feed(chunk)
        totals["Total"] = time.perf_counter() - started
    totals["Functionals"] -= totals["Mel spectrum"] + totals["Encoder"]  # they run inside it
    totals[REST] = totals["Total"] - sum(totals[name] for name in STAGES)
    return {name: total / SECONDS / REPEATS for name, total in totals.items()}


def multiply_adds(model, counts):
    """For one second of audio."""

    def fft(size):
        return 1.25 * size * math.log2(size)

    pitch = 40 * 32 + 480 + fft(320) + 109 * 128  # decimation, windows, FFT, autocorrelation
    spectrum = fft(320) + 26 * 160 + 15 * 26 + 4 * 160  # FFT, mel bands, DCT, shape
    graph = onnx.load_from_string(model.encoder or b"").graph
    weights = [math.prod(w.dims) for w in graph.initializer if w.data_type == w.INT8] or [0]
    features = len(model.emotion.features)
    uses_spectrum = any("mfcc" in name for name in model.variables)
    return {
        REST: 3 * SAMPLE_RATE,
        "Voice activity": 6 * SAMPLE_RATE,  # gain, and webrtcvad's filter bank
        "Contours": 100 * (pitch + uses_spectrum * spectrum),
        "Segments": 100 * 4,
        "Functionals": 100 * 2 * 6 * len(COLUMNS),
        "Mel spectrum": counts.get("tokens", 0) * TOKEN_FRAMES * (400 + fft(400) + 4 * 201),
        # The first weights run three times a token.
        "Encoder": counts.get("tokens", 0) * (sum(weights) + 2 * weights[0]),
        "Scores and events": counts["segments"] * features * (1 + len(model.labels)),
    }


def main():
    floats = peak_rate("MatMul", np.float32, np.float32)
    int8 = peak_rate("MatMulInteger", np.uint8, np.int8)
    print(f"Peak multiply-adds a second: {floats / 1e9:.0f} G float32, {int8 / 1e9:.0f} G int8.")
    speech = talk(SECONDS)
    for name in ("default", "classic"):
        recognizer = intone.Recognizer(name)
        recognizer.analyze(speech, SAMPLE_RATE)
        whole, live = profile(recognizer, [speech]), profile(recognizer, speech.reshape(-1, 160))
        print(f"\n| {name}, µs | Whole clip | 10 ms chunks | Floor | Whole / floor |")
        print("|---" * 5 + "|")
        for stage, work in multiply_adds(load_model(name), whole).items():
            if floor := work / (int8 if stage == "Encoder" else floats):
                cells = f"{whole[stage] * 1e6:.0f} | {live[stage] * 1e6:.0f} | {floor * 1e6:.3g}"
                print(f"| {stage} | {cells} | {whole[stage] / floor:,.1f} |")
        print(f"| Total | {whole['Total'] * 1e6:.0f} | {live['Total'] * 1e6:.0f} | | |")


if __name__ == "__main__":
    main()
