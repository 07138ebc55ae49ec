"""The files of public sources: pinned by commit and checksum, from a mirror or from GitHub."""

import hashlib
import json
import lzma
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trustalarm.errors import InputError

_GITHUB = "https://raw.githubusercontent.com"


@cache
def pinned() -> dict[str, dict[str, Any]]:
    """For each source: its repository, commit, licence and the SHA-256 of each file."""
    pins: dict[str, dict[str, Any]] = json.loads(
        (files("trustalarm_training.sources") / "pinned.json").read_text()
    )
    return pins


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trustalarm"
    return Path(os.environ.get("TRUSTALARM_CACHE") or default)


@dataclass(frozen=True, slots=True)
class Files:
    """Reads `<mirror>/<source>/<path>`, plain or with `.xz` added. With no mirror, downloads."""

    mirror: Path | None = None
    origin: str = _GITHUB

    def paths(self, source: str, containing: str = "") -> list[str]:
        return [path for path in pinned()[source]["sha256"] if containing in path]

    def read(self, source: str, path: str) -> bytes:
        expected = pinned()[source]["sha256"][path]
        saved = cache_folder() / "sources" / expected
        if self.mirror is not None:
            content = self.read_unpinned(source, path)
        elif saved.is_file():
            content = saved.read_bytes()
        else:
            content = self._download(source, path)
        if hashlib.sha256(content).hexdigest() != expected:
            saved.unlink(missing_ok=True)
            raise InputError(f"{source}/{path} does not match its pinned checksum")
        if self.mirror is None and not saved.is_file():
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(content)
        return content

    def read_unpinned(self, source: str, path: str) -> bytes:
        """A file of the mirror, for benchmarks that are not on GitHub in this form."""
        if self.mirror is None:
            raise InputError(f"{source} cannot be downloaded: give --mirror with {source}/{path}")
        plain = self.mirror / source / path
        packed = plain.with_name(plain.name + ".xz")
        if plain.is_file():
            return plain.read_bytes()
        if not packed.is_file():
            raise InputError(f"the mirror has neither {plain} nor {packed.name}")
        try:
            return lzma.decompress(packed.read_bytes())
        except lzma.LZMAError as error:
            raise InputError(f"{packed} is damaged: {error}") from None

    def rows(self, source: str, containing: str = "") -> Iterator[tuple[str, str, Any]]:
        """The path, a stable id and the value of each row in a source's JSON or JSON Lines."""
        for path in self.paths(source, containing):
            for index, row in enumerate(parse_rows(self.read(source, path))):
                yield path, row_id(source, path, index), row

    def _download(self, source: str, path: str) -> bytes:
        import httpx2

        pin = pinned()[source]
        url = f"{self.origin}/{pin['repo']}/{pin['commit']}/{quote(path)}"
        try:
            return httpx2.get(url, timeout=120, follow_redirects=True).raise_for_status().content
        except httpx2.HTTPError as error:
            raise InputError(f"cannot download {url} ({error}); try --mirror") from None


def row_id(source: str, path: str, index: int) -> str:
    """The start of the file's checksum and the row's index in it."""
    return f"{pinned()[source]['sha256'][path][:6]}-{index}"


def parse_rows(content: bytes) -> list[Any]:
    try:
        whole = json.loads(content)
    except json.JSONDecodeError:
        return [json.loads(line) for line in content.splitlines() if line.strip()]
    return list(whole.values()) if isinstance(whole, dict) else list(whole)
