import asyncio
import io
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import intone
from intone import Finalized, Segment, SpeechStarted, Summary, Utterance
from intone.events import Ready, collect
from intone.features.segmenter import LONGEST_WAIT_S
from intone_client import AsyncClient, Client, ServiceError
from intone_client.ledger import WINDOW_S
from tests.audio.recordings import RATE, cut, wav
from tests.clients.rigs import Cable, unused_port
from tests.clients.voices import recognizer, sentences, silence, talk
from tests.servers import running

KEY = "sdk-test-key-0123456789"


@pytest.fixture(scope="module")
def server():
    with running(api_key=KEY, idle_timeout_s=1.5, max_upload_mb=1) as started:
        yield started


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, api_key=KEY) as connected:
        yield connected


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def assert_same(result, expected):
    assert len(result.utterances) == len(expected.utterances) > 0
    assert result.duration == expected.duration
    for got, wanted in zip(result.utterances, expected.utterances, strict=True):
        assert (got.start, got.end) == (wanted.start, wanted.end)
        assert got.scores == pytest.approx(wanted.scores, abs=1e-4)


def test_an_upload_matches_the_library(client, tmp_path):
    recording = wav(talk("anger", 2))
    path = tmp_path / 'a "call"\n.wav'
    path.write_bytes(recording)
    partly_read = io.BytesIO(b"junk" + recording)
    partly_read.read(4)
    for source in (path, str(path), recording, io.BytesIO(recording), partly_read):
        assert_same(client.analyze(source), recognizer().analyze(recording))


def test_a_profile_is_made_and_used(client):
    calm, angry = [wav(each) for each in sentences("neutral", 3)], talk("anger", 2)
    profile = client.enroll(calm)
    assert profile == recognizer().enroll(calm)
    expected = recognizer().analyze(angry, RATE, profile=profile)
    assert_same(client.analyze(wav(angry), profile=profile), expected)
    with client.stream(profile=profile) as stream:
        assert_same(collect(list(stream.events([angry]))), expected)


@pytest.mark.parametrize("form", ["int16", "float64", "stereo", "bytes"])
def test_a_stream_matches_the_library(client, form):
    samples, options = talk("anger", 2), {}
    if form == "float64":
        samples = samples / 32_768
    if form == "stereo":
        samples, options = np.array([0 * samples, samples]).T, {"channels": 2}
    chunks = cut(samples, [320, 1, 50_000])
    if form == "bytes":
        chunks, options = cut(samples.tobytes(), [641, 1, 99_999]), {"encoding": "linear16"}
    with client.stream(RATE, **options) as stream:
        events = list(stream.events(chunks))
    assert {type(event) for event in events} == {Ready, SpeechStarted, Segment, Utterance, Summary}
    assert_same(collect(events), recognizer().analyze(samples, RATE))


def test_a_burst_of_small_packets_loses_nothing_while_another_thread_receives(client):
    samples = np.tile(talk("anger", 2), 12)
    assert len(samples) > 2 * WINDOW_S * RATE  # so that feeding must also wait for room
    with client.stream() as stream, ThreadPoolExecutor(1) as pool:
        received = pool.submit(lambda: [e for batch in iter(stream.receive, []) for e in batch])
        events = [event for chunk in cut(samples, [160]) for event in stream.feed(chunk)]
        assert stream.duration == len(samples) / RATE
        events += stream.close() + received.result()
    utterances = sorted(only(Utterance, events), key=lambda utterance: utterance.start)
    assert_same(collect(utterances + only(Summary, events)), recognizer().analyze(samples, RATE))


def test_the_async_client_streams_side_by_side(server):
    recordings = [talk("anger", 2), talk("neutral", 2)]

    async def packets(samples):
        for packet in cut(samples, [4000]):
            yield packet

    async def hear(client, samples):
        async with client.stream() as stream:
            return collect([event async for event in stream.events(packets(samples))])

    async def main():
        async with AsyncClient(server.ws_url, api_key=KEY) as client:
            assert (await client.models())[0]["labels"] == recognizer().labels
            return await asyncio.gather(*(hear(client, samples) for samples in recordings))

    for result, samples in zip(asyncio.run(main()), recordings, strict=True):
        assert_same(result, recognizer().analyze(samples, RATE))


def test_async_events_arrive_while_the_source_pauses_and_its_error_is_raised(server):
    heard = asyncio.Event()

    async def source():
        yield talk("anger", 1)
        await heard.wait()
        raise EOFError

    async def main():
        async with AsyncClient(server.url, api_key=KEY) as client, client.stream() as stream:
            async for event in stream.events(source()):
                if isinstance(event, Utterance):
                    heard.set()

    with pytest.raises(EOFError):
        asyncio.run(asyncio.wait_for(main(), 20))


@pytest.mark.parametrize("closed", [False, True])
def test_leaving_a_stream_leaves_no_connection_open(server, closed):
    def connections():
        sockets = psutil.Process().net_connections()
        return {each.laddr for each in sockets if each.raddr and each.raddr.port == server.port}

    async def main():
        before = connections()
        async with AsyncClient(server.url, api_key=KEY) as client, client.stream() as stream:
            assert connections() - before
            if closed:
                await stream.close()
        assert not connections() - before

    asyncio.run(main())


def test_finalize_answers_and_a_pause_is_kept_alive(client):
    (sentence,) = sentences("anger", 1)
    with client.stream(keep_alive_s=0.2) as stream:
        events = stream.feed(sentence) + stream.finalize()
        assert events[-1] == Finalized(time=len(sentence) / RATE)
        assert len(only(Utterance, events)) == 1
        assert stream.receive(timeout_s=2.2) == []
        assert stream.close()[-1].label == only(Utterance, events)[0].label
        assert stream.reconnections == 0
        with pytest.raises(intone.ParameterError, match="closed"):
            stream.feed(sentence)


def assert_nothing_lost_or_doubled(events, samples):
    expected, result = recognizer().analyze(samples, RATE), collect(events)
    spans = [[(each.start, each.end) for each in r.utterances] for r in (result, expected)]
    np.testing.assert_allclose(*spans, atol=0.35)
    assert result.duration == expected.duration
    lengths = [end - start for start, end in spans[0]]
    for label, score in result.scores.items():
        heard = [each.scores[label] for each in result.utterances]
        assert score == pytest.approx(np.average(heard, weights=lengths))
    assert [len(only(kind, events)) for kind in (Ready, Summary)] == [1, 1]
    assert len(only(SpeechStarted, events)) == len(result.utterances)
    starts = [segment.start for segment in only(Segment, events)]
    assert starts == sorted(set(starts))


@settings(max_examples=8)
@given(st.lists(st.integers(2_000, 250_000), min_size=1, max_size=3), st.booleans())
def test_a_connection_may_break_anywhere(server, breaks, keep_in_step):
    samples = talk("anger", 4)
    with (
        Cable(server.port, breaks) as cable,
        Client(cable.url, api_key=KEY) as client,
        client.stream(encoding="linear16") as stream,
    ):
        events = []
        for chunk in cut(samples.tobytes(), [16_001]):
            events += stream.feed(chunk) + stream.receive(0.01 * keep_in_step)
        events += stream.close()
    assert stream.reconnections >= 1
    assert_nothing_lost_or_doubled(events, samples)


def test_finalize_survives_a_break(server):
    (sentence,) = sentences("anger", 1)
    with (
        Cable(server.port, [30_000]) as cable,
        Client(cable.url, api_key=KEY) as client,
        client.stream() as stream,
    ):
        events = stream.feed(sentence) + stream.finalize()
        cable.cut()
        events += stream.feed(sentence) + stream.finalize()
    first, second = only(Utterance, events)
    length = len(sentence) / RATE
    assert [event.time for event in only(Finalized, events)] == pytest.approx([length, 2 * length])
    assert second.start == pytest.approx(first.start + length)
    assert second.scores == pytest.approx(first.scores)


def test_long_silence_is_not_kept_and_times_go_on(server):
    kept = 0
    with (
        Cable(server.port) as cable,
        Client(cable.url, api_key=KEY) as client,
        client.stream(encoding="linear16") as stream,
    ):
        for _ in range(30):
            stream.feed(silence(10).tobytes())
            kept = max(kept, len(stream._twin._ledger._audio))
        cable.cut()
        result = collect(list(stream.events([talk("anger", 1).tobytes()])))
    assert kept <= (WINDOW_S + LONGEST_WAIT_S + 0.5) * RATE * 2
    (heard,), (said,) = result.utterances, recognizer().analyze(talk("anger", 1), RATE).utterances
    assert heard.end == pytest.approx(300 + said.end, abs=0.2)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_stream_outlives_its_server(death):
    samples, half = talk("anger", 4), len(talk("anger", 2)) + RATE // 5
    with (
        running() as first,
        Client(first.url) as client,
        client.stream(reconnect_timeout_s=120) as stream,
    ):
        events = stream.feed(samples[:half])
        while len(only(Utterance, events)) < 2:
            events += stream.receive()
        first.process.send_signal(death)
        first.process.wait()
        events += stream.feed(samples[half:])
        with running(port=first.port):
            events += stream.close()
    assert_nothing_lost_or_doubled(events, samples)


def test_a_service_that_stays_away_is_reported(server):
    with (
        Cable(server.port) as cable,
        Client(cable.url, api_key=KEY) as client,
        client.stream(reconnect_timeout_s=0.3) as stream,
    ):
        cable.remove()
        with pytest.raises(ServiceError, match="cannot reach"):
            list(stream.events([silence(1)]))


def test_refusals_name_their_cause(server, client, tmp_path):
    with pytest.raises(intone.AudioError, match="known audio format"):
        client.analyze(b"this is not audio")
    with pytest.raises(intone.AudioError, match=r"missing\.wav"):
        client.analyze(tmp_path / "missing.wav")
    with pytest.raises(ServiceError) as refused:
        client.analyze(bytes(30_000_000))
    assert refused.value.code == "too_large"
    with pytest.raises(intone.ParameterError, match="sample_rate"), client.stream(100):
        pass
    foreign = intone.Profile(model="other", fingerprint="0", speech_duration=3, baseline=(0.0,))
    with pytest.raises(intone.ProfileError, match="another model"), client.stream(profile=foreign):
        pass
    with unused_port() as port:
        for code, stranger in {
            "unauthorized": Client(server.url, api_key="wrong"),
            "unknown_model": Client(server.url, api_key=KEY, model="a&b"),
            "unreachable": Client(f"127.0.0.1:{port}"),
        }.items():
            with stranger:
                with pytest.raises(ServiceError) as upload:
                    stranger.analyze(wav(silence(1)))
                with pytest.raises(ServiceError) as live, stranger.stream():
                    pass
            assert upload.value.code == live.value.code == code


def test_refused_audio_leaves_the_stream_usable(client):
    with client.stream() as stream:
        for bad in (np.full(9, np.nan), np.zeros((9, 2)), b"\0\0", ["a"]):
            with pytest.raises(intone.AudioError):
                stream.feed(bad)
        stream.feed([])
        assert stream.close()[-1].duration == 0


@pytest.mark.parametrize("url", ["", "ftp://host", "http://host:port", "http://host?key=secret"])
def test_an_impossible_url_is_refused(url):
    with pytest.raises(intone.ParameterError, match="must look like"):
        Client(url)
