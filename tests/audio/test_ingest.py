import itertools
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone import AudioError, ParameterError
from intone.audio.ingest import Ingest
from intone.frames import FRAME_SAMPLES, STEPS_PER_S
from tests.audio.recordings import cut, speech

RATES = [8000, 11_025, 16_000, 22_050, 44_100, 44_101, 48_000, 192_000]
STEP = 16_000 // STEPS_PER_S


def held_back(rate):
    return 0 if rate == 16_000 else FRAME_SAMPLES


def convert(samples, rate=16_000, sizes=(10**9,), channel=None):
    ingest = Ingest(rate, channel=channel)
    blocks = [block for piece in cut(samples, sizes) for block in ingest.push(piece)]
    assert all(end % STEP == -held_back(rate) % STEP for end in np.cumsum([*map(len, blocks)]))
    assert ingest.duration == len(samples) / rate
    return np.concatenate([*blocks, *ingest.flush()])


def tone(hz, rate):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(rate) / rate)


@given(
    rate=st.sampled_from(RATES),
    channels=st.integers(1, 3),
    seconds=st.floats(0.001, 2.5),
    sizes=st.lists(st.integers(1, 9000), min_size=1, max_size=5),
)
def test_chunking_changes_no_bit(rate, channels, seconds, sizes):
    samples = np.random.default_rng(0).normal(size=(int(seconds * rate), channels))
    whole = convert(samples, rate)
    assert np.array_equal(whole, convert(samples, rate, [*sizes, 500]))
    assert whole.dtype == np.float32
    assert len(whole) == FRAME_SAMPLES * -(-len(samples) * 100 // rate)


@pytest.mark.parametrize("rate", RATES)
def test_a_tone_keeps_its_level_and_timing(rate):
    for hz in (200, 3300):
        error = convert(tone(hz, rate), rate) - convert(tone(hz, 16_000))
        assert np.abs(error[2000:-200]).max() < 0.002


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 192_000])
def test_high_tones_do_not_alias(rate):
    assert np.abs(convert(tone(9000, rate), rate)[500:-500]).max() < 2e-4


@pytest.mark.parametrize("rate", RATES)
def test_the_sample_that_ends_a_step_gives_all_but_a_frame_of_the_audio(rate):
    ingest, fed, given = Ingest(rate), 0, 0
    for step in range(1, 25):
        end = step * rate // STEPS_PER_S
        assert not list(ingest.push(np.zeros(end - fed - 1)))
        (block,) = ingest.push(np.zeros(1))
        fed, given = end, given + len(block)
        assert given == step * STEP - held_back(rate)


@given(st.lists(st.sampled_from(["i2", ">i2", "f4", ">f4", "f8", "g"]), min_size=1, max_size=9))
def test_the_type_may_change_between_chunks(types):
    signal, ingest = speech()[16_000:19_200], Ingest(16_000)
    blocks = []
    for chunk, kind in zip(signal.reshape(-1, 100), itertools.cycle(types)):
        blocks += ingest.push((chunk if "i" in kind else chunk / 32_768).astype(kind))
    assert np.array_equal(np.concatenate([*blocks, *ingest.flush()]), convert(signal))


@pytest.mark.parametrize("kind", ["f2", "f4", ">f4", "f8", "g"])
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e11])
def test_a_bad_value_is_refused_in_a_chunk_like_the_last(kind, bad):
    ingest, chunk = Ingest(16_000), np.zeros(160, kind)
    ingest.push(chunk)
    with np.errstate(over="ignore"):
        chunk[-1] = bad
    with pytest.raises(AudioError, match=r"not finite|full scale"):
        ingest.push(chunk)
    assert ingest.duration == 0.01


def test_a_caller_may_reuse_its_buffer():
    signal, ingest, buffer = tone(200, 16_000), Ingest(16_000), np.empty(100)
    blocks = []
    for buffer[:] in signal.reshape(-1, 100):
        blocks += ingest.push(buffer)
    assert np.array_equal(np.concatenate([*blocks, *ingest.flush()]), convert(signal))


@pytest.mark.parametrize(
    ("change", "gain"),
    [
        (lambda x: x.tolist(), 1),
        (lambda x: x.astype(">i2"), 1),
        (lambda x: x.astype(np.int32) << 16, 1),
        (lambda x: (x.astype(np.int32) + 32_768).astype(np.uint16), 1),
        (lambda x: x / 32_768 + 0.3, 1),
        (lambda x: x.astype(np.float32), 32_768),
        (lambda x: np.stack([x, x]).T, 1),
        (lambda x: np.stack([x, -x], axis=1), 1),
        (lambda x: np.stack([x + 900, 900 - x], axis=1), 1),
        (lambda x: np.stack([0 * x, x], axis=1), 1),
        (lambda x: np.stack([0 * x, x, -x, 0 * x], axis=1), 1),
    ],
)
def test_types_offsets_and_channels_give_the_same_signal(change, gain):
    assert np.allclose(convert(change(speech())) / gain, convert(speech()), atol=1e-6)


def test_both_sides_of_a_call_are_kept_and_each_can_be_picked():
    left = speech("anger")
    right = np.resize(speech("neutral"), len(left))
    call = np.stack([left, right], axis=1)
    assert np.array_equal(convert(call, channel=1), convert(right))
    mixed = convert(call)
    assert all(abs(np.corrcoef(mixed, convert(side))[0, 1]) > 0.5 for side in (left, right))


def test_denormals_and_fading_tails_become_zero():
    assert not convert(np.tile(np.float32([1e-40, -1e-41]), 4000)).any()
    assert not convert(np.concatenate([tone(200, 16_000), np.zeros(16_000)]))[-4000:].any()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([0.0, np.nan], "not finite"),
        (np.append(np.zeros(100_000), np.inf), "not finite"),
        (np.append(np.zeros(100_000), np.nan), "not finite"),
        ([1e300], "times full scale"),
        (np.zeros((2, 500)), "transpose"),
        (np.zeros((1, 500)), "transpose"),
        (np.zeros((4, 4, 4)), "shape"),
        (0.5, "shape"),
        (np.zeros((500, 2)), "from 1 to 2 channels"),
        (np.zeros(5, complex), "complex"),
        ([True], "bool"),
        ([[1], [1, 2]], "not an array"),
        (None, "floats or integers"),
    ],
)
def test_refused_samples_name_the_cause_and_change_nothing(samples, cause):
    signal, ingest = tone(200, 16_000), Ingest(16_000)
    blocks = list(ingest.push(signal[:1000]))
    with pytest.raises(AudioError, match=cause):
        ingest.push(samples)
    blocks += [*ingest.push(signal[1000:]), *ingest.flush()]
    assert np.array_equal(np.concatenate(blocks), convert(signal))
    assert ingest.duration == 1


@pytest.mark.parametrize("rate", [0, -16_000, 16, 7999, 192_001, 16_000.5, np.nan, np.inf, "16000"])
def test_impossible_rates_are_refused(rate):
    with pytest.raises(AudioError, match="sample rate"):
        Ingest(rate)


def test_a_missing_channel_is_refused():
    with pytest.raises(ParameterError, match="no channel 2"):
        Ingest(16_000, channel=2).push(np.zeros((10, 2)))
    with pytest.raises(ParameterError, match="from 0"):
        Ingest(16_000, channel=-1)


def test_no_samples_give_no_blocks():
    ingest = Ingest(44_100.0)
    assert [*ingest.push([]), *ingest.flush()] == []


def test_a_long_array_is_converted_in_flat_memory():
    ten_minutes = np.zeros(600 * 16_000, np.int16)
    convert(ten_minutes[:5000])
    tracemalloc.start()
    ingest = Ingest(16_000)
    total = sum(map(len, ingest.push(ten_minutes))) + sum(map(len, ingest.flush()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == len(ten_minutes)
    assert peak < 1_000_000


def test_ingest_does_not_load_the_decoder():
    check = "import sys, intone.audio.ingest; assert 'av' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
