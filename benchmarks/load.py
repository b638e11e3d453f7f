"""Live streams that one server core holds, beside the most that openSMILE's ComParE could feed.

Every stream talks without a break, in real time, on loopback. Lag runs from sending the packet
that completes an event to receiving the event. The server and the clients each get a core.
"""

import argparse
import os
import time

import psutil

from benchmarks.common import cpu_times, on_each, talk
from benchmarks.contestants import smile
from benchmarks.talkers import hold_streams, write_scripts
from intone.frames import SAMPLE_RATE
from tests.servers import running

TARGET_RATIO = 2
TARGET_LAG_MS = 100
SHARES = (0.5, 1, 1.5, 2, 2.25, 2.5, 2.75, 3)  # of the target, until one is not held


def peer_times_real_time():
    clips = talk(30).reshape(10, -1)
    (seconds,) = cpu_times(on_each(smile().process_signal, clips))
    return 30 / seconds


def measure(server, scripts, streams, idle_bytes):
    """Print one row, and return whether the streams were held."""
    process = psutil.Process(server.process.pid)
    memory = []
    cpu_s, started = sum(process.cpu_times()[:2]), time.monotonic()
    tally = hold_streams(
        server.port, scripts, streams, midway=lambda: memory.append(process.memory_info().rss)
    )
    busy = (sum(process.cpu_times()[:2]) - cpu_s) / (time.monotonic() - started)
    held = not tally.lost and tally.lag_ms(99) < TARGET_LAG_MS
    print(
        f"{streams:7} {tally.lag_ms(50):7.1f} {tally.lag_ms(99):7.1f} {tally.expected:7} "
        f"{tally.lost:5} {busy:5.0%} {memory[0] / 1e6:6.0f} "
        f"{(memory[0] - idle_bytes) / streams / 1e6:10.2f} {tally.late_s * 1000:15.0f}  "
        + ("held" if held else "not held"),
        flush=True,
    )
    return held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, nargs="+", help="by default, around the target")
    parser.add_argument("--seconds", type=int, default=12)
    parser.add_argument("--packet-ms", type=int, default=20)
    parser.add_argument("--sample-rate", type=int, default=SAMPLE_RATE)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()

    peer = peer_times_real_time()
    target = round(TARGET_RATIO * peer)
    print(f"ComParE runs at {peer:.0f} times real time.")
    print(f"Target: {target} streams with p99 lag under {TARGET_LAG_MS} ms.\n")
    scripts = write_scripts(
        25,
        options.seconds,
        model=options.model,
        packet_ms=options.packet_ms,
        sample_rate=options.sample_rate,
    )
    with running(model=options.model, max_streams=2000, log_level="warning") as server:
        cores = sorted(os.sched_getaffinity(0))
        process = psutil.Process(server.process.pid)
        for thread in process.threads():
            os.sched_setaffinity(thread.id, cores[:1])
        os.sched_setaffinity(0, cores[-1:])
        idle_bytes = process.memory_info().rss
        print("streams  p50 ms  p99 ms  events  lost   CPU RSS MB  MB/stream  clients late ms")
        most = 0
        for streams in options.streams or [round(target * share) for share in SHARES]:
            if not measure(server, scripts, streams, idle_bytes):
                break
            most = streams
    print(f"\nHeld {most} streams: {most / peer:.2f} times the peer (target {TARGET_RATIO}).")


if __name__ == "__main__":
    main()
