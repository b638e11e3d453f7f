from hypothesis import given
from hypothesis import strategies as st

from intone.features.segmenter import SegmentClosed, Segmenter, UtteranceEnded

FRAMES = {"v": (100.0, True), "s": (0.0, True), "h": (100.0, False), ".": (0.0, False)}


def push(segmenter, text, ahead=".."):
    """v: voiced speech, s: unvoiced speech, h: a hum that is not active, dot: silence."""
    pitch = [FRAMES[letter][0] for letter in text + ahead]
    return segmenter.push(pitch, [FRAMES[letter][1] for letter in text])


def test_unvoiced_edges_belong_to_the_utterance_and_blips_to_nothing():
    found = push(Segmenter(10), "..vv....sssvvvvsvvvvssvvvvsss" + "." * 10)
    assert found == [SegmentClosed(11, 20, 8), SegmentClosed(22, 26, 8), UtteranceEnded(8, 29)]


def test_a_hum_does_not_hold_an_utterance_open():
    assert push(Segmenter(50), "vvvvvv..." + "h" * 400)[-1] == UtteranceEnded(0, 6)


@given(st.lists(st.tuples(st.sampled_from("vsh."), st.integers(1, 400)), max_size=30), st.data())
def test_boundaries_are_ordered_bounded_and_independent_of_chunking(runs, data):
    text = "".join(letter * length for letter, length in runs)
    cut = data.draw(st.integers(0, len(text)))
    whole, parts = Segmenter(50), Segmenter(50)
    found = push(whole, text) + whole.flush()
    first = push(parts, text[:cut], ahead=f"{text}.."[cut : cut + 2])
    assert found == first + push(parts, text[cut:]) + parts.flush()
    edges = []
    for boundary in found:
        if isinstance(boundary, UtteranceEnded):
            assert boundary.end - boundary.start <= 1200
            edges += boundary
    assert edges == sorted(edges)
