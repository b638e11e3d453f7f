import os
import subprocess
import sys
from importlib import import_module

import pytest
from numba.core.dispatcher import Dispatcher

from tests.support import ROOT, clips

PROGRAM = """
from intone.kernels import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def halve(x):
    return x / 2

print(halve(double(21)))
"""


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM)
    return path


def run(program, **environment):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, program]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    assert done.stdout == "21.0\n", done.stderr
    return done.stderr.splitlines()


def test_only_the_first_run_compiles_and_it_says_so_once(program):
    (notice,) = run(program)
    assert "compiling" in notice
    assert run(program) == []


def test_kernels_run_where_no_cache_can_be_written(program, tmp_path):
    # A file in a folder's place stops even root.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert len(run(program, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))) == 1
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_run_that_compiles_gives_the_same_bits_as_later_runs(tmp_path):
    command = [sys.executable, "-m", "intone_cli", "features", clips("emodb")[0]]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert "compiling" in first.stderr
    assert (later.stdout, later.stderr) == (first.stdout, "")


def test_a_kernel_calls_only_kernels_of_its_own_file():
    paths = [path for path in (ROOT / "models").rglob("*.py") if "kernel\ndef " in path.read_text()]
    assert len(paths) > 5
    for path in paths:
        module = import_module(".".join(path.relative_to(ROOT / "models").with_suffix("").parts))
        kernels = {name: it for name, it in vars(module).items() if isinstance(it, Dispatcher)}
        foreign = {name for name, it in kernels.items() if it.__module__ != module.__name__}
        for name, compiled in kernels.items():
            used = compiled.py_func.__code__.co_names
            reached = [
                getattr(vars(module)[a], b, None) for a in used if a in vars(module) for b in used
            ]
            if name not in foreign:
                assert not foreign.intersection(used), (path, name)
                assert not any(isinstance(it, Dispatcher) for it in reached), (path, name)
