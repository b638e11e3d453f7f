"""Finished work, kept on disk, so that a repeated or interrupted run does not do it again."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from intone.errors import ParameterError

RELEASE = version("intone")
_LOCK_TIMEOUT_S = 60


def usual_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "intone"


def digest(*parts: object) -> str:
    """A key for bytes, and for anything whose `repr` tells all."""
    hasher = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else repr(part).encode()
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()


@dataclass(frozen=True)
class Cache:
    """Bytes by key. Several runs may share a folder. With no folder, nothing is kept."""

    folder: Path | None = None

    def get(self, keys: list[str]) -> dict[str, bytes]:
        with self._database() as database:
            query = "SELECT key, value FROM work WHERE key = ?"
            return dict(row for key in keys for row in database.execute(query, [key]))

    def put(self, values: Mapping[str, bytes]) -> None:
        with self._database() as database, database:
            database.executemany("REPLACE INTO work VALUES (?, ?)", values.items())

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        file = self.folder / f"training-{RELEASE}.sqlite" if self.folder else ":memory:"
        try:
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(file, timeout=_LOCK_TIMEOUT_S)) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ParameterError(
                f"cannot use the cache {file} ({error}); delete it, or choose another with --cache"
            ) from error
