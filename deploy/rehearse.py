"""Runs the Dockerfile's install and start steps where there is no Docker engine.

Run it as root, with a Python that every user may run: /usr/bin/python3 deploy/rehearse.py AUDIO
The service then runs as the Dockerfile's user, with no home and nowhere to write its kernels.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KEY = "rehearsal"


def arguments(dockerfile, instruction):
    return re.findall(rf"^{instruction} (.*)", dockerfile, re.M)


def install(dockerfile, root):
    source = root / "src"
    source.mkdir()
    for copy in arguments(dockerfile, r"COPY(?! --from)"):
        for name in copy.split()[:-1]:
            if (ROOT / name).is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / name, source / name, ignore=ignore)
            else:
                shutil.copy(ROOT / name, source)
    for command in arguments(dockerfile, "RUN"):
        command = command.replace("python ", f"{sys.executable} ")
        subprocess.run(command, shell=True, cwd=source, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(source)


def start(dockerfile, audio):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (variables,) = arguments(dockerfile, "ENV")
    environment = dict(pair.split("=") for pair in os.path.expandvars(variables).split())
    environment |= {"HOME": "/nonexistent", "INTONE_API_KEY": KEY}
    environment |= {"INTONE_HOST": "127.0.0.1", "INTONE_PORT": str(port)}
    user, group = map(int, arguments(dockerfile, "USER")[0].split(":"))
    as_user = {"user": user, "group": group, "extra_groups": [], "env": environment, "cwd": "/"}
    entry, command, check = (
        json.loads(arguments(dockerfile, name)[0]) for name in ("ENTRYPOINT", "CMD", ".* CMD")
    )

    started = time.monotonic()
    server = subprocess.Popen(entry + command, **as_user)
    try:
        while subprocess.run(check, stderr=subprocess.DEVNULL, **as_user).returncode:
            assert server.poll() is None and time.monotonic() < started + 300, "never healthy"
            time.sleep(2)
        print(f"Healthy after {time.monotonic() - started:.0f} s.")
        url, headers = f"http://127.0.0.1:{port}/v1/analyze", {"Authorization": f"Bearer {KEY}"}
        with urllib.request.urlopen(urllib.request.Request(url, audio, headers)) as response:
            print("The recording sounds like", json.load(response)["label"])
    finally:
        server.terminate()
    assert server.wait() == 0


def main():
    audio = Path(sys.argv[1]).read_bytes()
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)  # the service's user may read all of it, and write none
        dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
        dockerfile = re.sub(r"/(opt|tmp)/intone", rf"{root}\g<0>", dockerfile)
        install(dockerfile, Path(root))
        start(dockerfile, audio)


if __name__ == "__main__":
    main()
