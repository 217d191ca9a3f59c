"""A run as one zip file. It opens in memory, so that nothing is unpacked or written."""

import io
import shutil
import sqlite3
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

from denser.errors import DenserError
from denser.store.database import FILE, MODELS, Store
from denser.store.migrations import upgrade
from denser.writing import drafting

LARGEST_MEMBER = 1_000_000_000
MOST_GROWTH = 50  # how many times its packed size a member may be; a real store is 10 to 20
SMALL_ENOUGH = 50_000_000  # bytes, to which any member may unpack


def store_at(path: Path) -> Store:
    return PackedStore(path) if path.suffix.lower() == ".zip" else Store(path)


def pack(store: Store, file: Path, models: list[str]) -> None:
    """A consistent copy of the store, also while it is being written, and these models."""
    with (
        drafting(file, replace=False) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        with store.transaction() as database:
            database.execute("SELECT 1 FROM run")  # takes the reader's lock
            archive.writestr(FILE, database.serialize())
        for name in models:
            if content := store.read_model(name):
                archive.writestr(f"{MODELS}/{name}", content)


class PackedStore(Store):
    """Also reads a run's folder as any zip tool packs it."""

    def __init__(self, file: Path) -> None:
        self.folder = self.file = file
        self.lock = threading.RLock()

    @contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.file) as archive:
                yield archive
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
            raise DenserError(f"Cannot read {self.file}: {error}.") from None

    @cached_property
    def members(self) -> dict[str, zipfile.ZipInfo]:
        """By their paths from the run's folder."""
        with self.archive() as archive:
            paths = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
        roots = [path.parent for path in paths if path.name == FILE]
        if len(roots) != 1:
            raise DenserError(
                f"{self.file} holds {len(roots)} runs. Expected one. Unpack it first."
            )
        return {str(p.relative_to(*roots)): m for p, m in paths.items() if p.is_relative_to(*roots)}

    def read(self, name: str) -> bytes:
        """A member's contents, unless they are out of all proportion to the file."""
        member, what = self.members[name], f"{name} in {self.file}"
        if member.file_size > LARGEST_MEMBER:
            raise DenserError(f"{what} is past the limit of 1 GB. Unpack it first.")
        # Only these two can be unpacked a piece at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DenserError(f"{what} is compressed in an unusual way. Unpack it first.")
        with self.archive() as archive, archive.open(member) as file:
            packed = min(member.compress_size, self.file.stat().st_size)
            if member.file_size > max(SMALL_ENOUGH, MOST_GROWTH * packed):
                raise DenserError(
                    f"{what} unpacks to {member.file_size / 1e6:,.0f} MB, past the limit of"
                    f" {MOST_GROWTH} times its packed size. If you trust it, unpack it first."
                )
            content = io.BytesIO()
            shutil.copyfileobj(file, content)
            return content.getvalue()

    @cached_property
    def database(self) -> sqlite3.Connection:
        database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        database.deserialize(self.read(FILE) or b"empty")
        return database

    @contextmanager
    def connect(self, write: bool) -> Iterator[sqlite3.Connection]:
        if write:
            self.inside()
        with self.lock:
            try:
                yield self.database
            finally:
                self.database.rollback()

    def _upgraded_copy(self, database: sqlite3.Connection) -> sqlite3.Connection:
        """It is a copy in memory already."""
        self._require_a_run(database)
        upgrade(database)
        return database

    def inside(self, *names: str) -> Path:
        raise DenserError(
            f"{self.file} is a packed run, which can only be read. To continue, unpack it or make a"
            " branch."
        )

    def has_model(self, name: str) -> bool:
        return f"{MODELS}/{name}" in self.members

    def read_model(self, name: str) -> bytes | None:
        return self.read(f"{MODELS}/{name}") if self.has_model(name) else None
