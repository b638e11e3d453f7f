"""What tests need from outside the repository: real speech and system programs."""

import csv
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"


def require(condition, reason):
    """Skip the test without `condition`, except in CI, where nothing may skip."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def data(name=""):
    """The path of a file or folder of the speech data."""
    require(DATA.is_dir(), f"needs the speech data in {DATA}")
    return DATA / name


def program(name):
    """The path of a system program."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    require(path, f"needs the program {name}")
    return path


def manifest(corpus, **columns):
    """The rows of a corpus whose columns have the given values, each with its whole `path`."""
    with data(f"{corpus}/manifest.csv").open(newline="") as file:
        return [
            row | {"path": DATA / corpus / row["path"]}
            for row in csv.DictReader(file)
            if all(row[column] == value for column, value in columns.items())
        ]


def clips(corpus, **columns):
    return [row["path"] for row in manifest(corpus, **columns)]
