"""From audio to result in the library, beside ComParE's extraction alone.

python -m benchmarks.engine
"""

from functools import partial

import numpy as np

import intone
from benchmarks.common import cpu_times, on_each, pcm, talk
from benchmarks.contestants import smile
from intone.frames import SAMPLE_RATE

TARGETS = {"default": 5, "classic": 15}
CHUNK = SAMPLE_RATE // 100
# (clips, seconds each). The peer is spared the hour, which takes it minutes and gigabytes.
INPUTS = {"1 s": (60, 1), "3 s": (20, 3), "1 min": (1, 60), "1 h": (1, 3600)}


def feed(recognizer, chunked_clips):
    for chunks in chunked_clips:
        stream = recognizer.stream()
        for chunk in chunks:
            stream.feed(chunk)
        stream.close()


def compare(recognizer, clips):
    """Times real time for Intone and the peer, and the cost of chunks of floats and of integers."""
    peers_clips = clips[:, : 60 * SAMPLE_RATE]
    works = [on_each(smile().process_signal, peers_clips)]
    for samples in (clips, pcm(clips)):
        chunked = [list(clip.reshape(-1, CHUNK)) for clip in samples]
        works += [on_each(recognizer.analyze, samples), partial(feed, recognizer, chunked)]
    repeats = 3 if clips.size > peers_clips.size else 9
    peer, whole, chunked, whole_pcm, chunked_pcm = cpu_times(*works, repeats=repeats)
    return (
        clips.size / SAMPLE_RATE / whole,
        peers_clips.size / SAMPLE_RATE / peer,
        chunked / whole,
        chunked_pcm / whole_pcm,
    )


def longest_segment_delay_ms(recognizer, packets, rate):
    stream, delays = recognizer.stream(rate), []
    for packet in packets:
        delays += [stream.duration - e.end for e in stream.feed(packet) if e.type == "Segment"]
    return 1000 * max(delays)


def main():
    recognizers = {name: intone.Recognizer(name) for name in TARGETS}
    print("Times real time on one core. 10 ms chunks may cost 1.5 times a whole clip.\n")
    print("| Clips of | Model | Intone | ComParE | Ratio | Target | Chunks, float32; int16 |")
    print("|---" * 7 + "|")
    for name, (count, seconds) in INPUTS.items():
        clips = talk(count * seconds).reshape(count, -1)
        for model, recognizer in recognizers.items():
            speed, peer, floats, integers = compare(recognizer, clips)
            print(
                f"| {name} | {model} | {speed:,.0f} | {peer:.0f} | {speed / peer:.1f} "
                f"| {TARGETS[model]} | {floats:.2f}; {integers:.2f} |",
                flush=True,
            )
    print("\nLongest delay of a Segment event, in ms of audio (target 200):")
    speech = talk(60)
    for rate in (SAMPLE_RATE, 3 * SAMPLE_RATE):
        for packet_ms in (10, 20, 100):
            packets = np.repeat(speech, rate // SAMPLE_RATE).reshape(-1, rate * packet_ms // 1000)
            delay = max(longest_segment_delay_ms(r, packets, rate) for r in recognizers.values())
            print(f"{rate} Hz in packets of {packet_ms} ms: {delay:.0f}")


if __name__ == "__main__":
    main()
