"""`intone train` on a user's own recordings, with an empty cache: python -m benchmarks.training"""

import csv
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.footprint import timed_run
from intone.audio.decode import load
from intone.frames import SAMPLE_RATE
from tests.servers import INTONE
from tests.support import manifest

LENGTHS = {"1 min": 60, "10 min": 600, "1 h": 3600}
LABELS = ["anger", "happiness", "sadness"]


def main():
    rows = np.random.default_rng(0).permutation(manifest("nemo") + manifest("ravdess"))
    by_label = ([row for row in rows if row["label"] == label] for label in LABELS)
    rows = np.array([row for each_label in zip(*by_label, strict=False) for row in each_label])
    ends_s = np.cumsum([len(load(row["path"])) for row in rows]) / SAMPLE_RATE
    print("| Speech | Clips | Seconds of wall time |\n|---|---|---|")
    for name, seconds in LENGTHS.items():
        with tempfile.TemporaryDirectory() as place:
            folder, chosen = Path(place), rows[ends_s <= seconds]
            with (folder / "clips.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, ["path", "speaker", "label"])
                writer.writeheader()
                writer.writerows(chosen)
            options = ("--out", folder / "model", "--cache", folder / "cache")
            wall_s, _ = timed_run(INTONE, "train", folder / "clips.csv", *options)
        print(f"| {name} | {len(chosen)} | {wall_s:.0f} |", flush=True)


if __name__ == "__main__":
    main()
