import io
import socket
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intone import AudioError, LimitError
from intone.audio.decode import decode, load
from intone.audio.live import decode_live
from tests.audio.recordings import (
    FORMATS,
    LOSSLESS,
    RATE,
    damage,
    encode,
    likeness,
    recording,
    speech,
)
from tests.support import data


class Pipe:
    """A file that cannot seek, and gives few bytes at a time."""

    def __init__(self, content, most=1000):
        self.file, self.most = io.BytesIO(content), most

    def read(self, size=-1):
        return self.file.read(size if size < 0 else min(size, self.most))


def seconds(blocks):
    return sum(len(samples) / rate for samples, rate in blocks)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_recording(name):
    heard = load(recording(name))
    assert len(heard) == pytest.approx(len(speech()), abs=0.05 * RATE)
    assert likeness(heard, speech()) > 0.9
    body = slice(len(speech()) - 160)  # without seeking, an MP3 keeps its encoder's padding
    assert np.array_equal(load(Pipe(recording(name)))[body], heard[body])
    if name in LOSSLESS:
        assert np.std(heard - load(recording("wav-16"))) < 0.03 * np.std(heard)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *((container, "libmp3lame") for container in ("mp4", "matroska", "avi", "mpegts")),
        *((container, codec) for container in ("mpegts", "vob") for codec in ("mp2", "ac3")),
        ("mpegts", "aac"),
    ],
)
def test_a_video_gives_its_sound(container, codec):
    video = encode(speech(), container, codec, 44_100, video=True)
    assert likeness(load(video), speech()) > 0.8


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("ipod", "aac")])
def test_surround_sound_keeps_its_channels(container, codec):
    surround = np.zeros((2 * RATE, 8), np.int16)
    surround[:, 2] = speech()[: 2 * RATE]
    file = encode(surround, container, codec, RATE, layout="7.1")
    assert next(decode(file))[0].shape[1] == 8
    assert likeness(load(file), speech()) > 0.9


@pytest.mark.parametrize(
    ("name", "duration"),
    {
        "Apple  voice memo.m4a": 1.024,
        "alaw.wav": 0.1,
        "chrome-no-duration.webm": 25.5,
        "dvi_adpcm.wav": 0.115,
        "ffmpeg-missing-chunksize.wav": 0.627,
        "gsm610.wav": 0.12,
        "mario.amr": 88.96,
        "mono_float64.wav": 0.0005,
        "p286_011.wav": 6.77,
        "party.mp3": 6.583,
        "pluck-pcm24.aiff": 0.3,
        "pluck-ulaw.au": 0.3,
        "riff_adobe_audition.wav": 0.274,
        "stereo_24bit.WAV": 1.115,
        "test-44100Hz-le-1ch-4bytes-rf64.wav": 0.1,
        "test-8000Hz-le-2ch-1byteu.wav": 0.1,
        "test1_empty.wav": 0,
        "testing.m4a": 3.204,
        "wrong_extension.aac": 9.66,
    }.items(),
)
def test_files_as_programs_write_them(name, duration):
    assert seconds(decode(data("formats") / name)) == pytest.approx(duration, rel=0.01)


@pytest.mark.parametrize("name", ["take:1.txt", "a.ul", "concat:a.m3u8", "ü%d.png"])
def test_the_name_does_not_matter(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(recording("mp3"))
    assert np.array_equal(load(name), load(recording("mp3")))


def test_a_file_object_is_read_from_where_it_stands_and_left_open():
    file = io.BytesIO(b"something else" + recording("m4a"))
    file.seek(14)
    assert np.array_equal(load(file), load(recording("m4a")))
    assert not file.closed


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"m4a", "caf"}))
def test_a_recording_cut_short_gives_what_it_holds(name):
    heard = load(recording(name)[: len(recording(name)) * 3 // 4 + 1])
    assert 0.5 < len(heard) / len(speech()) < 0.9
    assert likeness(heard, speech()) > 0.9


def test_a_wav_whose_sizes_were_never_written_is_whole():
    wav = bytearray(recording("wav-16"))
    size_at = wav.index(b"data") + 4
    wav[4:8] = wav[size_at : size_at + 4] = bytes(4)
    assert np.array_equal(load(wav), load(recording("wav-16")))
    assert seconds(decode_live(Pipe(wav))) == pytest.approx(len(speech()) / RATE)


def test_files_joined_end_to_end_may_change_rate_and_channels():
    stereo = np.stack([speech()] * 2, axis=1)
    second = encode(stereo, "mp3", "libmp3lame", 22_050, layout="stereo")
    blocks = list(decode(recording("mp3") + second))
    assert {(samples.shape[1], rate) for samples, rate in blocks} == {(1, 44_100)}
    assert seconds(blocks) == pytest.approx(2 * len(speech()) / RATE, abs=0.3)


def test_unreadable_input_names_the_cause(tmp_path):
    for source, cause in [
        (b"", "empty"),
        (b"Dear diary, " * 500, "known audio format"),
        (recording("m4a")[:-3000], "header is damaged|no audio track"),
        (tmp_path / "absent.wav", "No such file"),
        (tmp_path, "directory"),
        (io.StringIO("text"), "binary"),
        (encode(speech(), "wav", "pcm_s16le", 4000), "sample rate"),
    ]:
        with pytest.raises(AudioError, match=cause):
            load(source)


@pytest.mark.parametrize("name", ["wav-16", "flac", "ogg"])
def test_too_long_a_file_is_refused_before_any_is_decoded(name):
    silence = encode(np.zeros(30 * RATE, np.int16), *FORMATS[name][:2], RATE)
    with pytest.raises(LimitError, match="limit of 5 s"):
        next(decode(silence, max_duration_s=5))
    with pytest.raises(LimitError):
        list(decode(Pipe(silence), max_duration_s=5))
    assert seconds(decode(silence, max_duration_s=30.1)) == pytest.approx(30)


def test_a_header_that_overstates_the_length_is_not_held_against_the_file():
    flac = recording("flac")
    assert seconds(decode(flac[: len(flac) // 2], max_duration_s=len(speech()) / RATE - 0.5)) > 1


def test_a_playlist_opens_no_file_and_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp3").write_bytes(recording("mp3"))
    hls = (
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:9,\n{}\n#EXT-X-ENDLIST"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp3"
        for script in (hls, "ffconcat version 1.0\nfile {}\n"):
            for target in ("private.mp3", url):
                (tmp_path / "list.m3u8").write_text(script.format(target))
                for source in ("list.m3u8", script.format(target).encode()):
                    with pytest.raises(AudioError):
                        load(source)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("name", ["wav-16", "wav-24", "wav-mulaw", "webm", "ogg"])
def test_a_live_container_is_decoded_as_it_arrives(name):
    content = recording(name)
    pipe = Pipe(content, most=333)
    blocks = decode_live(pipe)
    first = next(blocks)
    assert pipe.file.tell() < len(content) / 4
    assert seconds([first, *blocks]) == pytest.approx(seconds(decode(content)))


def test_tags_after_a_live_wav_are_not_audio():
    tagged = recording("wav-16") + b"LIST" + (100).to_bytes(4, "little") + bytes(100)
    assert seconds(decode_live(Pipe(tagged))) == pytest.approx(len(speech()) / RATE)


@settings(max_examples=150)
@given(
    name=st.sampled_from(sorted(FORMATS)),
    edits=st.lists(
        st.tuples(st.integers(0, 120) | st.integers(-900, 10**6), st.integers(0, 255)), max_size=12
    ),
    length=st.none() | st.integers(0, 5000),
)
def test_damaged_audio_gives_finite_samples_or_a_clear_error(name, edits, length):
    damaged = damage(recording(name), edits)[:length]
    with suppress(AudioError):
        assert np.isfinite(load(damaged)).all()
    with suppress(AudioError):
        seconds(decode_live(Pipe(damaged, most=9999)))
