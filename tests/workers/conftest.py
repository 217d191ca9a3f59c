import pytest
from machines import MockMachine

from denser import close_workers


@pytest.fixture
def mock_machine(monkeypatch, tmp_path):
    """Call it to be on a machine of 32 cores, or on another: `mock_machine(gpus=4)`."""
    made = []

    def mock_machine(**hardware):
        made.append(MockMachine(monkeypatch, tmp_path, **hardware))
        return made[-1]

    yield mock_machine
    if made:
        close_workers()  # the mock's, while the real ones are still put aside
