import sys
from typing import NamedTuple

import pytest

from intone_cli.main import main
from tests.clients.rigs import SoundCard


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run `intone` in this process, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["intone", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def card(tmp_path_factory):
    """A sound card that is not yet plugged in."""
    sound_card = SoundCard(tmp_path_factory.mktemp("pulse"))
    yield sound_card
    sound_card.unplug()
