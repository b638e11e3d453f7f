import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone.audio.pcm import PcmDecoder
from tests.audio.recordings import cut


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_every_g711_code_agrees_with_ffmpeg(encoding):
    codes = bytes(range(256))
    codec = av.CodecContext.create(f"pcm_{encoding}", "r")
    codec.sample_rate, codec.layout = 8000, "mono"
    (frame,) = codec.decode(av.Packet(codes))
    assert np.array_equal(PcmDecoder(encoding).decode(codes), frame.to_ndarray()[0])


@given(
    form=st.sampled_from([("linear16", "<i2"), ("float32", "<f4")]),
    channels=st.integers(1, 3),
    sizes=st.lists(st.integers(1, 50), min_size=1),
)
def test_bytes_may_be_cut_anywhere(form, channels, sizes):
    encoding, dtype = form
    samples = np.arange(-60, 60).astype(dtype).reshape(-1, channels).squeeze()
    decoder = PcmDecoder(encoding, channels)
    pieces = [decoder.decode(piece) for piece in cut(samples.tobytes(), sizes)]
    assert np.array_equal(np.concatenate(pieces), samples)
