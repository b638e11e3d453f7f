"""Every speed, delay and size figure, each beside its peer: python -m benchmarks [NAME ...]"""

import os
import subprocess
import sys

NAMES = [
    "pitch",
    "features",
    "engine",
    "stages",
    "footprint",
    "interfaces",
    "load",
    "search",
    "training",
]

for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    # A process each, since some pin themselves to a core. Idle BLAS threads would count as work.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=environment, check=True)
