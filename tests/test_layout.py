"""Imports run one way, and light entry points stay light."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

# A package may import its own modules and those of an earlier layer.
LAYERS = [
    {"intone.audio"},
    {"intone.contours"},
    {"intone.features"},
    {"intone.classifiers"},
    {"intone"},
    {"intone.training", "intone_client", "intone_web"},
    {"intone_service"},
    {"intone_cli"},
]
BASICS = ("intone.errors", "intone.frames", "intone.kernels")
RANK = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}


def package_of(module):
    return max((name for name in RANK if f"{module}.".startswith(f"{name}.")), key=len, default="")


def imports():
    for top in ("models", "service", "clients"):
        for path in (ROOT / top).rglob("*.py"):
            module = ".".join(path.relative_to(ROOT / top).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield module, node.module


def test_imports_run_one_way():
    edges = [
        (module, target)
        for module, target in imports()
        if target not in BASICS and package_of(target) not in ("", package_of(module))
    ]
    assert len(edges) > 50
    assert [(a, b) for a, b in edges if RANK[package_of(b)] >= RANK[package_of(a)]] == []
    assert [
        (a, b)
        for a, b in edges
        if package_of(a) == "intone_service" and package_of(b) not in ("intone_web",)
        if RANK[package_of(b)] > RANK["intone"]
    ] == []


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import intone_client", {"numba", "onnxruntime", "av"}),
        ("import intone; intone.Recognizer().warm_up()", {"sklearn", "torch", "av", "fastapi"}),
        ("import intone; intone.Recognizer('classic').warm_up()", {"sklearn", "onnxruntime"}),
    ],
)
def test_an_entry_point_loads_only_what_it_needs(program, unwanted):
    command = [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "intone.events" in loaded
    assert not unwanted.intersection(loaded)
