"""One process at a time trains a retraining. The system frees the lock of one that has died."""

from filelock import FileLock, Timeout

from denser.errors import DenserError
from denser.store.database import Store

FOLDER = "locks"
PATIENCE = 0.5  # seconds; a process that only looks at a lock holds it for a moment


class RetrainingLock:
    """The right to train or to remove one retraining."""

    def __init__(self, store: Store, id: int) -> None:
        self.store, self.id, self.name = store, id, f"retraining-{id}.lock"
        self.lock = FileLock(store.folder / FOLDER / self.name, thread_local=False)

    def acquire(self) -> None:
        """Take the lock, or raise a `DenserError` if another process has it."""
        try:
            self.store.inside(FOLDER, self.name).parent.mkdir(exist_ok=True)
            self.lock.acquire(PATIENCE)
        except Timeout:
            raise self.refusal() from None
        except OSError as error:
            raise self.store.write_error(error) from None

    def release(self) -> None:
        self.lock.release()

    def refusal(self) -> DenserError:
        return DenserError(
            f"Model {self.id} is being trained by another process."
            " Wait for it to end, or stop it there."
        )

    @property
    def held_here(self) -> bool:
        return self.lock.is_locked

    @property
    def held_elsewhere(self) -> bool:
        try:
            file = self.store.inside(FOLDER, self.name)
            if file.is_file() and not self.held_here:
                with FileLock(file, timeout=0):
                    pass
        except Timeout:
            return True
        except (OSError, DenserError):  # a packed or read-only run, which nobody trains
            pass
        return False
