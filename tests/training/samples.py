"""Small corpora of real speech, and made-up examples whose right answers are known."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx.parser

from intone.training.corpora import Clip
from intone.training.examples import Examples
from tests.support import clips

SPEAKERS = ("emodb-03", "emodb-11", "emodb-13", "emodb-16")
LABELS = ("anger", "neutral", "sadness")


def rows(each=4):
    """(path, speaker, label) of a few clips of each label by each speaker."""
    return [
        (path, speaker, label)
        for speaker in SPEAKERS
        for label in LABELS
        for path in clips("emodb", speaker=speaker, label=label)[:each]
    ]


def write_manifest(path, records, header=("path", "speaker", "label")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *records])
    return path


def intone(*arguments):
    command = [sys.executable, "-m", "intone_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def mel_encoder(speakers):
    """An encoder whose 80 contours are just the mel bands that it is given."""
    graph = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 17]>
        mels (float[frames, 80] mel, int64[tokens] positions) => (float[frames, 80] contours) {
            contours = Identity(mel)
        }
    """)
    graph.doc_string = json.dumps({"settings": {}, "speakers": speakers})
    return graph.SerializeToString()


def made_up(values, targets, speakers=6):
    """One segment a clip, whose variables are `utterance.v0`, `utterance.v1` and so on."""
    count, values = len(targets), np.asarray(values, np.float32)
    return Examples(
        variables=[f"utterance.v{i}" for i in range(values.shape[1])],
        labels=[f"label{i}" for i in range(max(targets) + 1)],
        clips=[
            Clip(
                path=Path(f"{i}.wav"), label=f"label{t}", corpus="made", speaker=f"s{i % speakers}"
            )
            for i, t in enumerate(targets)
        ],
        clip_of=np.arange(count),
        segment_counts=np.ones(count, np.int64),
        spans=np.ones(count),
        unfinished=values,
        durations=np.ones(count),
        rows=values,
    )


def blobs(count=180, width=8, labels=3, gap=3.0, seed=0):
    """Label i stands out in variable i. The other variables are noise."""
    rng = np.random.default_rng(seed)
    targets = rng.permutation(count) % labels
    return made_up(rng.normal(size=(count, width)) + gap * np.eye(width)[targets], targets)
