"""The address by which SQLite opens a file."""

from pathlib import PurePath


def sqlite_address(file: PurePath) -> str:
    """The URI of an absolute `file`, for `sqlite3.connect(..., uri=True)`.

    With it, SQLite never creates the file, and can read one that is read-only.
    """
    location = file.as_uri().removeprefix("file://")
    if not location.startswith("/"):
        # A Windows network drive. SQLite refuses a host in a URI, and takes it within the path.
        location = f"//{location}"
    return f"file://{location}?mode=rw"
