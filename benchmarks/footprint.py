"""Start-up time, memory, growth and size: python -m benchmarks.footprint"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import pcm, talk
from intone.frames import SAMPLE_RATE
from tests.audio.recordings import wav
from tests.servers import INTONE
from tests.support import ROOT

RESIDENT_TARGETS_MB = {"classic": 200, "default": 300}

# Runs in a fresh process, so that the benchmark's own imports are not counted.
EMBEDDED = """
import json, sys, time, numpy, psutil, intone

def resident_mb():
    return psutil.Process().memory_info().rss / 1e6

recognizer, minute = intone.Recognizer(sys.argv[1]), numpy.load(sys.argv[2]).reshape(600, -1)
stream, marks = recognizer.stream(), []
started = time.process_time()
for _ in range(60):
    for chunk in minute:
        stream.feed(chunk)
    marks.append((time.process_time() - started, resident_mb()))
streams = [recognizer.stream() for _ in range(100)]
for number, stream in enumerate(streams):
    for chunk in minute[3 * number :][:100]:
        stream.feed(chunk)
print(json.dumps({"marks": marks, "stream_mb": (resident_mb() - marks[-1][1]) / len(streams)}))
"""


def timed_run(*command, **variables):
    started = time.perf_counter()
    run = subprocess.run(
        command, env=os.environ | variables, check=True, capture_output=True, text=True
    )
    return time.perf_counter() - started, run


def start_up(folder, speech):
    clip = folder / "clip.wav"
    clip.write_bytes(wav(speech[: 3 * SAMPLE_RATE]))
    kernels = str(folder / "kernels")
    runs = [timed_run(INTONE, "analyze", clip, NUMBA_CACHE_DIR=kernels) for _ in range(8)]
    assert "compiling" in runs[0][1].stderr
    yield "First run ever, compiling", f"{runs[0][0]:.1f} s", "40 s"
    yield "`intone analyze`, 3 s", f"{statistics.median(s for s, _ in runs[1:]):.2f} s", "1.5 s"


def embedded(folder, speech):
    np.save(folder / "minute.npy", speech)
    for model, target in RESIDENT_TARGETS_MB.items():
        program = (sys.executable, "-c", EMBEDDED, model, folder / "minute.npy")
        timed_run(sys.executable, "-c", f"import intone; intone.Recognizer({model!r}).warm_up()")
        measured = json.loads(timed_run(*program)[1].stdout)
        seconds, megabytes = np.array(measured["marks"]).T
        yield f"{model}: resident memory", f"{megabytes.max():.0f} MB", f"{target} MB"
        yield f"{model}: memory a stream", f"{measured['stream_mb']:.2f} MB", "2 MB"
        yield f"{model}: growth, 6 to 60 min", f"{megabytes[-1] - megabytes[5]:.1f} MB", "none"
        slowdown = (seconds[-1] - seconds[-7]) / (seconds[6] - seconds[0])
        yield f"{model}: time of the last 6 min over the first", f"{slowdown:.2f}", "1"


def wheel(folder):
    timed_run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT)
    yield "Wheel", f"{next(folder.glob('*.whl')).stat().st_size / 1e6:.1f} MB", "15 MB"


def main():
    speech = pcm(talk(60))
    print("| Measure | Intone | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (start_up(folder, speech), embedded(folder, speech), wheel(folder)):
            for row in rows:
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
