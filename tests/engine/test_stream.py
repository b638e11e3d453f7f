import io
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import intone
from intone.audio.decode import load
from intone.events import collect
from intone.features.catalogue import LENGTH_DEPENDENT, LEVEL_DEPENDENT
from intone.features.expressions import SCOPES
from intone.storage import load_model
from intone.training.augment import resample
from tests.audio.recordings import cut
from tests.support import clips


def stream_events(recognizer, chunks, **options):
    stream = recognizer.stream(**options)
    return [event for chunk in chunks for event in stream.feed(chunk)] + stream.close()


def of_type(events, name):
    return [event for event in events if event.type == name]


def test_two_sentences_give_two_utterances(recognizer, two_sentences):
    result = recognizer.analyze(two_sentences, 16_000)
    angry, calm = result.utterances
    assert (angry.label, calm.label) == ("anger", "neutral")
    assert angry.arousal > calm.arousal
    assert angry.valence < calm.valence
    assert 0 <= angry.start < angry.end < calm.start - 0.9 < calm.end <= result.duration
    assert result.duration == len(two_sentences) / 16_000
    assert angry.confidence == angry.scores["anger"]
    assert sum(angry.scores.values()) == pytest.approx(1)
    lengths = [item.end - item.start for item in result.utterances]
    weighted = np.average([angry.scores["anger"], calm.scores["anger"]], weights=lengths)
    assert result.scores["anger"] == pytest.approx(weighted)


@given(
    cuts=st.lists(st.floats(0, 1), max_size=40),
    rate=st.sampled_from([8000, 16_000, 44_100]),
)
def test_chunking_changes_no_event(recognizer, two_sentences, cuts, rate):
    samples = resample(two_sentences, 16_000, rate)
    chunks = np.split(samples, sorted(int(share * len(samples)) for share in cuts))
    events = stream_events(recognizer, chunks, sample_rate=rate)
    assert events == stream_events(recognizer, [samples], sample_rate=rate)
    assert collect(events) == recognizer.analyze(samples, rate)


@given(cuts=st.lists(st.integers(0, 70_000), min_size=1, max_size=30))
def test_chunking_changes_no_events_moment(recognizer, two_sentences, cuts):
    """A service that joins waiting packets must not put later events off."""
    stream, events = recognizer.stream(), []
    for chunk in np.split(two_sentences, sorted(cuts))[:-1]:
        events += stream.feed(chunk)
    assert events == recognizer.stream().feed(two_sentences[: max(cuts)])


def test_events_come_in_order(recognizer, two_sentences):
    events = stream_events(recognizer, [two_sentences])
    types = [event.type for event in events]
    squeezed = [kind for kind, before in zip(types, [None, *types], strict=False) if kind != before]
    assert squeezed == ["SpeechStarted", "Segment", "Utterance"] * 2 + ["Summary"]
    for segment in of_type(events, "Segment"):
        assert len(segment.pitch) == round((segment.end - segment.start) * 100)
        assert 60 < np.median(segment.pitch) < 600


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
@pytest.mark.parametrize("packet_ms", [10, 20, 50, 100])
def test_a_segment_is_reported_within_200_ms(recognizer, two_sentences, rate, packet_ms):
    samples, stream, delays = resample(two_sentences, 16_000, rate), recognizer.stream(rate), []
    for packet in cut(samples, [rate * packet_ms // 1000]):
        events = stream.feed(packet)
        delays += [stream.duration - event.end for event in of_type(events, "Segment")]
    assert len(delays) >= 5
    assert max(delays) <= 0.2 + 1e-9


def test_finalize_ends_the_utterance_and_time_runs_on(recognizer, two_sentences):
    stream = recognizer.stream()
    assert not of_type(stream.feed(two_sentences[:20_001]), "Utterance")
    *_, utterance, finalized = stream.finalize()
    assert utterance.type == "Utterance"
    assert utterance.end <= finalized.time == 20_001 / 16_000
    assert [event.type for event in stream.finalize()] == ["Finalized"]
    later = of_type(stream.feed(two_sentences[20_001:]) + stream.close(), "Utterance")
    whole = recognizer.analyze(two_sentences, 16_000).utterances
    assert later[-1].start == pytest.approx(whole[-1].start, abs=0.15)


def test_endpointing_sets_the_pause_that_ends_an_utterance(recognizer, two_sentences):
    assert len(recognizer.analyze(two_sentences, 16_000, endpointing_ms=3000).utterances) == 1
    with pytest.raises(intone.ParameterError, match="endpointing"):
        recognizer.stream(endpointing_ms=0)


@pytest.mark.parametrize("length", [0, 1, 320, 48_000])
@pytest.mark.parametrize("value", [0.0, 0.5])
def test_no_speech_gives_no_emotion(recognizer, length, value):
    result = recognizer.analyze(np.full(length, value), 16_000)
    assert (result.label, result.scores, result.utterances) == (None, {}, [])
    assert (result.arousal, result.valence, result.duration) == (None, None, length / 16_000)


def test_20_ms_of_a_vowel_is_no_speech(recognizer, two_sentences):
    loudest = np.abs(two_sentences).argmax()
    assert recognizer.analyze(two_sentences[loudest : loudest + 320], 16_000).label is None


def test_refused_samples_leave_the_stream_as_it_was(recognizer, two_sentences):
    stream = recognizer.stream()
    events = stream.feed(two_sentences[:9000])
    with pytest.raises(intone.AudioError, match=r"NaN|finite"):
        stream.feed(np.append(two_sentences, np.nan))
    events += stream.feed(two_sentences[9000:]) + stream.close()
    assert events == stream_events(recognizer, [two_sentences])
    assert stream.close() == []
    with pytest.raises(intone.ParameterError, match="closed"):
        stream.feed(two_sentences)


def test_bad_input_names_its_cause(recognizer, tmp_path):
    with pytest.raises(intone.IntoneError, match="rate"):
        recognizer.analyze(np.zeros(100), 16)
    with pytest.raises(intone.ParameterError, match="sample_rate"):
        recognizer.analyze(np.zeros(100))
    with pytest.raises(intone.AudioError, match=r"(?i)no such file"):
        recognizer.analyze(tmp_path / "missing.wav")
    with pytest.raises(intone.AudioError, match="audio"):
        recognizer.analyze(b"not a recording" * 99)


def test_a_path_bytes_and_a_file_object_agree(recognizer):
    path = clips("emodb")[0]
    result = recognizer.analyze(path)
    assert result.label is not None
    for source in (str(path), path.read_bytes(), io.BytesIO(path.read_bytes())):
        assert recognizer.analyze(source) == result


@pytest.mark.parametrize("name", ["default", "classic"])
def test_no_kernel_is_left_to_compile_after_warming_up(name, two_sentences, tmp_path):
    np.save(tmp_path / "speech.npy", two_sentences)
    program = """if True:
        import sys, numpy as np, intone, intone.kernels
        recognizer, speech = intone.Recognizer(sys.argv[1]), np.load(sys.argv[2])
        recognizer.warm_up()
        def versions():
            return sum(len(kernel.signatures) for kernel in intone.kernels._kernels)
        before, frozen = versions(), np.frombuffer(speech.tobytes(), speech.dtype)
        stereo = np.array([speech, speech], float).T
        for samples in (frozen, speech[::2], stereo, (speech * 9999).astype("i2")):
            for rate in (8000, 16_000):
                list(recognizer.events(samples, rate))
        assert versions() == before > 0
    """
    subprocess.run([sys.executable, "-c", program, name, tmp_path / "speech.npy"], check=True)


def test_streams_in_threads_do_not_affect_each_other(recognizer):
    paths = clips("emodb")[:8]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognizer.analyze, paths)) == list(map(recognizer.analyze, paths))


def test_an_hour_with_no_pause_runs_in_flat_memory(recognizer):
    talk = np.concatenate([load(path)[3200:-3200] for path in clips("emodb", label="anger")[:12]])
    stream, lengths, held = recognizer.stream(), set(), []
    for minutes in (1, 58, 1):
        if minutes == 1:
            tracemalloc.start()
        until = stream.duration + 60 * minutes
        while stream.duration < until:
            lengths |= {item.end - item.start for item in of_type(stream.feed(talk), "Utterance")}
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert 10 <= max(lengths) <= 12
    assert max(held) < 2e6
    assert size_of(stream) < 2e6


def size_of(stream):
    """The bytes in every array and list that only the stream holds."""
    seen, total, pending = {id(stream._scorer)}, 0, [stream]
    while pending:
        item = pending.pop()
        if id(item) in seen or type(item).__name__ in ("Extractor", "Encoder"):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            total += item.nbytes
        elif isinstance(item, list | tuple):
            total += 8 * len(item)
            pending += item
        elif type(item).__module__.startswith("intone"):
            pending += vars(item).values()
    return total


@pytest.mark.parametrize("name", ["default", "classic"])
def test_a_bundled_model_does_not_judge_by_gain_or_length(name):
    unwanted = {f"{scope}.{feature}" for scope in SCOPES for feature in LEVEL_DEPENDENT}
    unwanted |= {f"utterance.{feature}" for feature in LENGTH_DEPENDENT}
    assert "utterance.duration" in unwanted
    assert not unwanted.intersection(load_model(name).variables)
