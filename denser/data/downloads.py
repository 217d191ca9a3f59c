"""Published files, kept where Keras keeps its own, so that one copy serves both."""

import os
from pathlib import Path

from denser.errors import DenserError

RETRIES = 2


def keras_folder() -> Path:
    return Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "datasets"


def fetch(url: str, sha256: str, folder: Path, advice: str = "") -> Path:
    """The file, downloaded unless it is there already with the right checksum."""
    import pooch

    place, _, name = url.rpartition("/")
    files = pooch.create(folder, f"{place}/", registry={name: sha256}, retry_if_failed=RETRIES)
    try:
        return Path(files.fetch(name, progressbar=True))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        advice = advice or f"Put {name} into {folder}."
        raise DenserError(
            f"Could not download {url} ({cause}). {advice} fashion-mini needs no download."
        ) from None
