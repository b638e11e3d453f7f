"""Prometheus metrics. With several workers, each writes to a shared folder and any sums it."""

import os
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

_SHARED_FOLDER = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
_own = CollectorRegistry()

requests = Counter(
    "intone_requests",
    "Finished requests and streams. The outcome is ok, disconnected or an error's code.",
    ["route", "outcome"],
    registry=_own,
)
request_seconds = Histogram(
    "intone_request_seconds", "Time taken by HTTP requests.", ["route"], registry=_own
)
streams = Gauge("intone_streams", "Open streams.", multiprocess_mode="livesum", registry=_own)
uploads = Gauge("intone_uploads", "Open uploads.", multiprocess_mode="livesum", registry=_own)
audio_seconds = Counter("intone_audio_seconds", "Audio analysed.", ["model"], registry=_own)
utterances = Counter("intone_utterances", "Utterances found.", ["model"], registry=_own)
loop_delay_seconds = Histogram(
    "intone_loop_delay_seconds",
    "How late a worker's timers fire, which is how long a live packet waits.",
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1),
    registry=_own,
)


def exposition() -> bytes:
    if not _SHARED_FOLDER:
        return generate_latest(_own)
    _forget_dead_workers(Path(_SHARED_FOLDER))
    combined = CollectorRegistry()
    MultiProcessCollector(combined)  # type: ignore[no-untyped-call]
    return generate_latest(combined)


def _forget_dead_workers(folder: Path) -> None:
    """A worker that was killed would otherwise count its streams as open for ever."""
    for file in folder.glob("gauge_livesum_*.db"):
        pid = int(file.stem.rpartition("_")[2])
        try:
            os.kill(pid, 0)  # signal 0 only asks whether the process exists
        except ProcessLookupError:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]
