"""A few steps of the real procedure, with the smallest Whisper as teacher and as student."""

import dataclasses

import numpy as np
import onnx
import pytest
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError

from intone import CorpusError
from intone.audio.decode import load
from intone.contours.blocks import TRAIL_FRAMES
from intone.contours.encoder import Encoder
from intone.contours.tracker import DELAY_FRAMES
from intone.storage import load_model
from intone.training.augment import World
from intone.training.cache import Cache
from intone.training.corpora import read_corpora
from intone.training.encoder import distillation
from intone.training.encoder.export import export
from intone.training.encoder.network import Network
from intone.training.encoder.settings import Settings
from intone.training.encoder.tokens import first_context, pack
from intone.training.runner import Runner
from tests.support import clips, data, require

TINY = "openai/whisper-tiny"
SETTINGS = Settings(
    student=TINY,
    student_layers=1,
    teacher=TINY,
    teacher_layers=(1, 1),
    components=8,
    steps=4,
    batch_tokens=128,
)


@pytest.fixture(scope="module")
def whisper():
    try:
        hf_hub_download(TINY, "model.safetensors")
    except LocalEntryNotFoundError:
        require(False, f"needs {TINY} from huggingface.co")


def test_the_int8_graph_a_block_at_a_time_matches_torch_on_the_whole_context(whisper):
    blocks, _ = first_context(load(clips("emodb")[0]))
    network, tokens = Network(TINY, 2), pack([blocks])
    network.balance.momentum = 1
    with torch.no_grad():
        network(tokens)
        wanted = network.eval()(tokens).numpy()
    encoder, memory, contours = Encoder(export(network, tokens, {})), [], []
    for block in blocks:
        rows, memory = encoder.run(block, memory)
        contours.append(rows)
    assert len(blocks) > 2
    assert np.corrcoef(np.concatenate(contours).ravel(), wanted.ravel())[0, 1] > 0.98


def test_an_interrupted_run_resumes_to_the_same_encoder(whisper, tmp_path, monkeypatch):
    corpus = read_corpora([data("banglaser")])[::25]
    whole = distillation.distil(corpus, World(), [], SETTINGS, Runner())

    class Interrupted(Runner):
        def track(self, items, total, description):
            for number, item in enumerate(items):
                if description == "Distilling" and number == 3:
                    raise KeyboardInterrupt
                yield item

    monkeypatch.setattr(distillation, "_CHECKPOINT_STEPS", 2)
    runner = Interrupted(cache=Cache(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        distillation.distil(corpus, World(), [], SETTINGS, runner)
    assert distillation.distil(corpus, World(), [], SETTINGS, runner) == whole
    about = Encoder(whole).about
    assert about["settings"]["steps"] == 4
    assert set() < set(about["speakers"]) < {clip.speaker for clip in corpus}


def test_a_corpus_with_no_speakers_is_told_what_it_lacks():
    corpus = [dataclasses.replace(clip, speaker="") for clip in read_corpora([data("emodb")])]
    with pytest.raises(CorpusError, match="named speakers"):
        distillation.distil(corpus, World(), [], SETTINGS, Runner())


def test_the_shipped_encoder_was_made_with_the_defaults_and_heard_no_test_speaker():
    about = Encoder(load_model("default").encoder).about
    assert about["settings"] == dataclasses.asdict(Settings()) | {"teacher_layers": [4, 8]}
    allowed = read_corpora([data("crema-d"), data("banglaser"), data("librispeech")])
    assert set(about["speakers"]) < {clip.speaker for clip in allowed}


def test_no_product_of_the_shipped_weights_can_saturate_without_vnni():
    """AVX2 adds two products of a byte and a weight in 16 bits."""
    graph = onnx.load_from_string(load_model("default").encoder).graph
    weights = [onnx.numpy_helper.to_array(w) for w in graph.initializer if w.data_type == w.INT8]
    assert 2 * 255 * max(int(np.abs(w.astype(int)).max()) for w in weights) < 2**15


def test_a_block_reads_only_samples_that_have_always_arrived():
    assert TRAIL_FRAMES + 2 <= DELAY_FRAMES
