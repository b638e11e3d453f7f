"""Real things for the clients to talk to, all on this machine."""

import os
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.servers import INTONE, wait_until
from tests.support import program

SIGNALS = "Vehicle/Driver/Emotion"


@contextmanager
def process(*command, **options):
    started = subprocess.Popen([*map(str, command)], **options)
    try:
        yield started
    finally:
        started.kill()
        started.communicate()


class Command:
    """A running `intone`, whose output can be read so far."""

    def __init__(self, started, folder):
        self.process = started
        self.stdout = (folder / "out").read_text
        self.stderr = (folder / "err").read_text

    def end(self, signal):
        self.process.send_signal(signal)
        return self.process.wait(20)


@contextmanager
def command(*arguments, **options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (
            (folder / "out").open("w") as out,
            (folder / "err").open("w") as err,
            process(INTONE, *arguments, **{"stdout": out, "stderr": err} | options) as started,
        ):
            yield Command(started, folder)


@contextmanager
def unused_port():
    """A port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@contextmanager
def broker(port=None, password=None):
    """Yield the port of a mosquitto. With a password, it admits only the user `car`."""
    if port is None:
        with unused_port() as port:
            pass
    with tempfile.TemporaryDirectory() as name:
        settings, log = Path(name, "mosquitto.conf"), Path(name, "log")
        access = "allow_anonymous true"
        if password:
            passwords = Path(name, "passwords")
            subprocess.run(
                [program("mosquitto_passwd"), "-c", "-b", passwords, "car", password], check=True
            )
            access = f"password_file {passwords}"
        # `user` keeps a broker started by root able to read this folder; others ignore it.
        settings.write_text(f"user root\nlistener {port} 127.0.0.1\n{access}\n")
        with log.open("w") as file, process(program("mosquitto"), "-c", settings, stderr=file):
            wait_until(lambda: " running" in log.read_text())
            yield port


class HeadUnit:
    """Subscribes to the signals, and works the controls."""

    def __init__(self, port, password=None):
        self.messages = []
        subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.on_message = lambda _, __, message: self.messages.append(
            (message.topic.removeprefix(f"{SIGNALS}/"), message.payload.decode())
        )
        self._client.username_pw_set(password and "car", password)
        self._client.connect("127.0.0.1", port)
        self._client.subscribe(f"{SIGNALS}/#")
        self._client.loop_start()
        assert subscribed.wait(10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    @property
    def signals(self):
        return dict(self.messages)

    @property
    def labels(self):
        return [payload for signal, payload in self.messages if signal == "Label"]

    def control(self, name, payload):
        sent = self._client.publish(f"Intone/Control/{name}", payload, qos=1, retain=True)
        sent.wait_for_publish(10)


class SoundCard:
    """A private PulseAudio whose null sink is the only microphone that PortAudio finds."""

    def __init__(self, folder):
        self._folder = folder
        self._daemon = None
        (folder / "alsa.conf").write_text("pcm.default { type pulse }\n")
        self.env = os.environ | {
            "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_RUNTIME_PATH": str(folder),
            "PULSE_STATE_PATH": str(folder),
            "PULSE_COOKIE": str(folder / "cookie"),
        }

    def plug_in(self):
        modules = (
            "module-null-sink sink_name=cabin rate=44100 norewinds=1",
            f"module-native-protocol-unix socket={self._folder}/socket auth-anonymous=1",
        )
        self._daemon = subprocess.Popen(
            [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
            + [f"--load={module}" for module in modules],
            env=self.env,
            stderr=subprocess.DEVNULL,
        )
        wait_until((self._folder / "socket").exists)

    def unplug(self):
        if self._daemon:
            self._daemon.kill()
            self._daemon.wait()
        (self._folder / "socket").unlink(missing_ok=True)

    def wait_for_recorder(self):
        listing = [program("pactl"), "list", "short", "source-outputs"]
        wait_until(lambda: subprocess.check_output(listing, env=self.env), timeout_s=100)

    def say(self, samples):
        """Play 16 kHz int16 into the microphone, and return when it has been heard."""
        self.wait_for_recorder()
        player = [program("pacat"), "--rate=16000", "--channels=1", "--latency-msec=300"]
        subprocess.run(player, input=samples.tobytes(), env=self.env, check=True, timeout=60)


class Cable:
    """Carries TCP to a local port, and breaks once at each of `breaks`, in bytes sent on it."""

    def __init__(self, port, breaks=()):
        self._port = port
        self._breaks = list(breaks)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def cut(self):
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def remove(self):
        self._ends.insert(0, self._listener)
        self.cut()
        for end in self._ends:
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._port))
                self._ends += [near, far]
                limit = self._breaks.pop(0) if self._breaks else float("inf")
                for ends in ((near, far, limit), (far, near, float("inf"))):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, limit):
        with suppress(OSError):
            while (data := source.recv(65_536)) and (limit := limit - len(data)) > 0:
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
