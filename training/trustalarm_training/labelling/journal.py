"""Every reply that was paid for, on disk the moment it arrives."""

import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from trustalarm.errors import InputError, TrustAlarmError
from trustalarm.judge.grading import Judgement, parse_judgement

_VERSION = 1


class Missing(NamedTuple):
    reason: str


class Journal:
    """A SQLite file, which survives a kill in mid-write and admits one run at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            # Closing a file drops this process's locks on it, so an existing one is left alone.
            if not path.exists():
                path.touch(mode=0o600)  # The judges' notes quote users' text.
            self._db = sqlite3.connect(path, timeout=0, isolation_level=None)
        except sqlite3.Error as error:
            raise InputError(f"cannot open {path}: {error}") from None
        try:
            self._prepare()
        except InputError:
            self.close()
            raise

    def _prepare(self) -> None:
        try:
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise InputError(f"{self._path} is from a later release; upgrade trustalarm")
            self._db.executescript(
                "CREATE TABLE IF NOT EXISTS replies"
                " (judge TEXT, prompt_sha256 TEXT, reply TEXT, PRIMARY KEY (judge, prompt_sha256));"
                f"PRAGMA user_version = {_VERSION}"
            )
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"another run is using {self._path}") from None
            raise InputError(f"cannot open {self._path}: {error}") from None

    def close(self) -> None:
        self._db.close()

    def load(self, judge: str) -> dict[str, Judgement | Missing]:
        """One judge's replies, by the hash of their prompt."""
        rows = self._db.execute("SELECT prompt_sha256, reply FROM replies WHERE judge = ?", [judge])
        return {prompt: _decode(json.loads(reply)) for prompt, reply in rows}

    def save(self, judge: str, prompt: str, reply: Judgement | Missing) -> None:
        stored = json.dumps(reply.reason if isinstance(reply, Missing) else reply.to_dict())
        try:
            self._db.execute("REPLACE INTO replies VALUES (?, ?, ?)", [judge, prompt, stored])
        except sqlite3.Error as error:
            raise TrustAlarmError(f"cannot write {self._path}: {error}") from None


def _decode(stored: str | dict[str, list[object]]) -> Judgement | Missing:
    if isinstance(stored, str):
        return Missing(stored)
    return parse_judgement(stored, len(stored["steps"]))
