"""A run on disk: one SQLite file, and `models/` for the few trained models that are kept."""

import sqlite3
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

from denser.errors import DenserError
from denser.store.address import sqlite_address
from denser.store.migrations import FORMAT, format_of, upgrade
from denser.writing import DRAFT_SUFFIX, WriteError, write_file

APPLICATION_ID = int.from_bytes(b"DNSR")
FILE, MODELS = "run.sqlite", "models"
PROGRAMS = "SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger') OR sql LIKE '%virtual%'"


class Store:
    """Each use opens a connection of its own, so any thread may read or write."""

    _copy: tuple[object, sqlite3.Connection] | None = None  # of an earlier format, upgraded
    _copying = threading.RLock()

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / FILE

    def exists(self) -> bool:
        return self.file.is_file()

    def connect(self, write: bool) -> AbstractContextManager[sqlite3.Connection]:
        address = sqlite_address(self.inside(FILE))
        return closing(sqlite3.connect(address, 30, uri=True, isolation_level=None))

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and one consistent view. The journal is SQLite's rollback journal:
        a write-ahead log needs shared memory, which network drives do not have.

        A run of an earlier format is upgraded by its first write, in the same transaction. Until
        then, readers get an upgraded copy in memory.
        """
        try:
            with self.connect(write) as database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA trusted_schema = OFF")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if not 0 < format_of(database) < FORMAT:
                    yield database
                elif write:
                    self._require_a_run(database)
                    upgrade(database)
                    yield database
                else:
                    with self._copying:
                        yield self._upgraded_copy(database)
                database.execute("COMMIT")
        except sqlite3.Error as error:
            if write:
                raise self.write_error(error) from None
            raise DenserError(f"Cannot read {self.file}: {error}. It was left as it is.") from None

    def _upgraded_copy(self, database: sqlite3.Connection) -> sqlite3.Connection:
        status = self.file.stat()
        stamp = status.st_mtime_ns, status.st_size
        if not self._copy or self._copy[0] != stamp:
            self._require_a_run(database)
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            copy.row_factory = sqlite3.Row
            database.backup(copy)
            upgrade(copy)
            self._copy = stamp, copy
        return self._copy[1]

    def _require_a_run(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise DenserError(f"{self.file} is not a denser run. It was left as it is.")
        if (found := format_of(database)) > FORMAT:
            raise DenserError(
                f"{self.folder} has format {found}, and this denser reads up to {FORMAT}."
                " Upgrade denser to open it."
            )
        if database.execute(PROGRAMS).fetchone():
            raise DenserError(f"{self.file} holds more than plain tables. It was not opened.")

    def write_error(self, error: Exception) -> DenserError:
        return DenserError(
            f"Cannot write to {self.folder}: {getattr(error, 'strerror', None) or error}."
            " Anything stored so far is safe. Free some disk space, or use a folder that you"
            " may write to."
        )

    def read_description(self) -> str | None:
        """None if there is no run here yet."""
        if not self.exists():
            return None
        with self.transaction() as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return None
            self._require_a_run(database)
            return (database.execute("SELECT description FROM run").fetchone() or [""])[0]

    def write_description(self, description: str) -> None:
        with self.transaction(write=True) as database:
            database.execute("UPDATE run SET description = ?", [description])

    @contextmanager
    def creating(self, description: str) -> Iterator[sqlite3.Connection]:
        """Make the run, or describe anew one that has no individuals yet."""
        file = self.inside(FILE)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            file.touch()
        except OSError as error:
            raise self.write_error(error) from None
        with self.transaction(write=True) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                schema = (resources.files("denser.store") / "schema.sql").read_text("utf-8")
                for statement in schema.split(");\n")[:-1]:  # executescript would commit early
                    database.execute(statement + ")")
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            if database.execute(
                "SELECT 1 FROM individuals UNION SELECT 1 FROM retrainings"
            ).fetchone():
                raise DenserError(f"{self.folder} already holds a run. Choose another folder.")
            database.execute("DELETE FROM run")
            insert(database, "run", {"description": description})
            yield database

    def inside(self, *names: str) -> Path:
        """A path to write to. A link that came with a run could lead out of its folder."""
        path = self.folder
        for name in names:
            if (path := path / name).is_symlink():
                raise DenserError(f"{path} is a link, and a run holds only plain files. Remove it.")
        return path

    def has_model(self, name: str) -> bool:
        return (self.folder / MODELS / name).is_file()

    def read_model(self, name: str) -> bytes | None:
        return self.inside(MODELS, name).read_bytes() if self.has_model(name) else None

    def write_model(self, name: str, content: bytes) -> None:
        """The file is whole or absent, whenever the process ends."""
        path = self.inside(MODELS, name)
        try:
            path.parent.mkdir(exist_ok=True)
            write_file(path, content)
        except (OSError, WriteError) as error:
            raise self.write_error(error) from None

    def drop_models(self, pattern: str, but: Container[str] = ()) -> None:
        """Delete the models that match, and any draft of one that a killed process left."""
        folder = self.inside(MODELS)
        for path in [*folder.glob(pattern), *folder.glob(f"{pattern}.*{DRAFT_SUFFIX}")]:
            if path.name not in but:
                path.unlink(missing_ok=True)


def insert(database: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int:
    marks = ", ".join("?" * len(row))
    statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
    return database.execute(statement, tuple(row.values())).lastrowid or 0
