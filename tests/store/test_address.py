import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from denser.store.address import sqlite_address


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (r"C:\my runs\run.sqlite", "file:///C:/my%20runs/run.sqlite?mode=rw"),
        (r"\\server\share\run.sqlite", "file:////server/share/run.sqlite?mode=rw"),
    ],
)
def test_a_windows_path_has_no_host_in_its_address(path, address):
    assert sqlite_address(PureWindowsPath(path)) == address


def test_sqlite_opens_an_odd_name_also_as_a_network_path_and_creates_nothing(tmp_path):
    file = tmp_path / "50% of #1 é.sqlite"
    with pytest.raises(sqlite3.OperationalError, match="unable to open"):
        sqlite3.connect(sqlite_address(file), uri=True)
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 7")
    # Read as a Windows path, //tmp/... is on the server "tmp". Linux finds the same file by it.
    for path in (file, *([] if file.drive else [PureWindowsPath(f"/{file}")])):
        with closing(sqlite3.connect(sqlite_address(path), uri=True)) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (7,)
