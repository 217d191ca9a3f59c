"""A packed run takes memory in proportion to its file."""

import tracemalloc
import zipfile

import pytest

from denser import DenserError, Run


@pytest.mark.parametrize(
    ("honest", "message"), [(True, "unpacks to 60 MB, past the limit of 50 times"), (False, "CRC")]
)
def test_a_small_hand_in_that_unpacks_hugely_is_refused_unread(tmp_path, honest, message):
    with zipfile.ZipFile(tmp_path / "run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.sqlite", bytes(60_000_000))
        if not honest:
            archive.getinfo("run.sqlite").file_size = 4096
    tracemalloc.start()
    try:
        with pytest.raises(DenserError, match=message):
            Run.open(tmp_path / "run.zip")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
