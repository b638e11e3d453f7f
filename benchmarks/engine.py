"""From audio to result in the library, beside ComParE's extraction alone.

python -m benchmarks.engine
"""

import numpy as np

import intone
from benchmarks.common import cpu_time, pcm, talk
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


def measure(recognizer, clips):
    """CPU seconds for whole clips and for 10 ms chunks."""
    repeats = 1 if clips.size > 100 * SAMPLE_RATE else 15
    chunked = [list(clip.reshape(-1, CHUNK)) for clip in clips]
    whole = cpu_time(lambda: [recognizer.analyze(clip, SAMPLE_RATE) for clip in clips], repeats)
    return whole, cpu_time(lambda: feed(recognizer, chunked), repeats)


def peer_speed(clips):
    seconds = cpu_time(lambda: [smile().process_signal(clip, SAMPLE_RATE) for clip in clips], 3)
    return clips.size / SAMPLE_RATE / seconds


def longest_segment_delay_ms(recognizer, speech):
    stream, delays = recognizer.stream(), []
    for chunk in speech.reshape(-1, CHUNK):
        delays += [stream.duration - e.end for e in stream.feed(chunk) if e.type == "Segment"]
    return 1000 * np.max(delays)


def main():
    recognizers = {name: intone.Recognizer(name) for name in TARGETS}
    print("Times real time on one core. 10 ms chunks may cost 1.5 times a whole clip.\n")
    print("| Clips of | Model | Intone | ComParE | Ratio | Target | Chunks, float32; int16 |")
    print("|---" * 7 + "|")
    for name, (count, seconds) in INPUTS.items():
        clips = talk(count * seconds).reshape(count, -1)
        peer = peer_speed(clips[:, : 60 * SAMPLE_RATE])
        for model, recognizer in recognizers.items():
            whole, chunked = measure(recognizer, clips)
            whole_pcm, chunked_pcm = measure(recognizer, pcm(clips))
            speed = count * seconds / whole
            print(
                f"| {name} | {model} | {speed:,.0f} | {peer:.0f} | {speed / peer:.1f} "
                f"| {TARGETS[model]} | {chunked / whole:.2f}; {chunked_pcm / whole_pcm:.2f} |",
                flush=True,
            )
    delay = max(longest_segment_delay_ms(each, talk(60)) for each in recognizers.values())
    print(f"\nLongest delay of a Segment event: {delay:.0f} ms of audio (target 200).")


if __name__ == "__main__":
    main()
