"""Embed the recognizer in a head unit, with no server and no network.

python examples/head_unit.py [drive.wav]      with no file, it listens to the microphone
"""

import sys

from intone_client.car import DriverMonitor


def adapt(state):
    notifications = "held back" if state.label in ("anger", "fear") else "shown"
    print(f"{state.time:5.1f} s  {state.label}: notifications are {notifications}")


monitor = DriverMonitor(adapt)
if sys.argv[1:]:
    monitor.replay(sys.argv[1])
else:
    monitor.listen()
