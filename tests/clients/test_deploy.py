import json
import subprocess
import sys
from pathlib import Path

from intone.driver import DriverState
from intone_client.mqtt import _payloads
from tests.servers import INTONE
from tests.support import ROOT, program

CAR = ROOT / "deploy" / "car"
# The branches of the standard tree that the overlay hangs from.
BASE = """
Vehicle: {type: branch, description: High-level vehicle data.}
Vehicle.Driver: {type: branch, description: Driver data.}
"""


def test_the_overlay_is_valid_and_names_the_topics(tmp_path):
    (tmp_path / "base.vspec").write_text(BASE)
    export = [Path(sys.executable).with_name("vspec"), "export", "json", "--strict"]
    files = ["-s", "base.vspec", "-l", CAR / "emotion.vspec", "-o", "tree.json"]
    subprocess.run([*export, *files], cwd=tmp_path, check=True)
    tree = json.loads((tmp_path / "tree.json").read_text())
    signals = tree["Vehicle"]["children"]["Driver"]["children"]["Emotion"]["children"]
    assert {f"Vehicle/Driver/Emotion/{name}" for name in signals} == set(_payloads(DriverState()))


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "intone-car.service"
    unit.write_text((CAR / unit.name).read_text().replace("/opt/intone/bin/intone", INTONE))
    verify = [program("systemd-analyze"), "verify", "--recursive-errors=no", unit]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
