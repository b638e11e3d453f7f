"""The page's memory of a session, driven faster than anyone could speak."""

from hypothesis import given
from hypothesis import strategies as st

CLIP = """async ([packet, from, to]) => {
  const { Tape } = await import("/static/tape.js");
  const tape = new Tape(8000);
  for (let at = 0; at < 24000; at += packet) {
    tape.add(Int16Array.from({ length: packet }, (_, index) => at + index));
  }
  const wav = tape.wav(from / 8000, to / 8000);
  const samples = new Int16Array(await wav.slice(44).arrayBuffer());
  const context = new OfflineAudioContext(1, 1, 8000);
  const decoded = await context.decodeAudioData(await wav.arrayBuffer());
  return [samples[0], samples.at(-1) + 1, decoded.length];
}"""
AN_HOUR = """async () => {
  const { History } = await import("/static/history.js");
  const { Tape } = await import("/static/tape.js");
  const [history, tape] = [new History([]), new Tape(8000)];
  for (let second = 0; second < 3600; second++) {
    tape.add(new Int16Array(8000).fill(second));
    history.addLevel(0.5, 1);
    history.addEvent({ type: "Segment", start: second, end: second + 0.4 });
    history.addEvent({ type: "Utterance", start: second, end: second + 0.4 });
  }
  const clip = new Int16Array(await tape.wav(3500, 3501).slice(44).arrayBuffer());
  return {
    kept: [history.levels.length, history.segments.length, tape.wav().size / 16000],
    utterances: [history.utterances.length, history.utteranceCount],
    playable: [tape.holds(2999), tape.holds(3000)],
    clip: [clip.length, clip[0], clip.at(-1)],
  };
}"""
A_FALSE_START = """async () => {
  const { History } = await import("/static/history.js");
  const history = new History([]);
  history.addEvent({ type: "SpeechStarted", start: 0 });
  history.addEvent({ type: "Segment", start: 0, end: 0.2 });
  const open = [history.open.length];
  history.addLevel(0, 4);
  open.push(history.open.length);
  history.addEvent({ type: "SpeechStarted", start: 4 });
  history.addEvent({ type: "Segment", start: 4, end: 4.2 });
  history.addEvent({ type: "Utterance", start: 4, end: 4.2 });
  return { open, final: history.segments.map((segment) => "utterance" in segment) };
}"""


def test_a_long_session_keeps_ten_minutes_and_a_thousand_utterances(page, server):
    page.goto(server.url)
    result = page.evaluate(AN_HOUR)
    assert all(600 <= seconds <= 612 for seconds in result["kept"])
    assert result["utterances"] == [1000, 3600]
    assert result["playable"] == [False, True]
    assert result["clip"] == [8000, 3500, 3500]


def test_an_interim_result_lapses_when_no_utterance_follows(page, server):
    page.goto(server.url)
    assert page.evaluate(A_FALSE_START) == {"open": [1, 0], "final": [False, True]}


def test_a_clip_is_a_valid_file_of_the_sound_that_was_asked_for(page, server):
    page.goto(server.url)

    @given(st.integers(100, 1000), st.integers(0, 12_000), st.integers(1, 12_000))
    def check(packet, start, length):
        first, end, decoded = page.evaluate(CLIP, [packet, start, start + length])
        assert 0 <= start - first <= packet
        assert 0 <= end - (start + length) <= packet
        assert decoded == end - first

    check()
