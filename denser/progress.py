"""Progress bars and announcements: on standard error, except in a cell, where that is red."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

FORMAT = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


def stream() -> TextIO:
    in_a_notebook = type(sys.stdout).__module__.startswith("ipykernel")  # where stderr is red
    return sys.stdout if in_a_notebook else sys.stderr


def say(text: str) -> None:
    """Tell the user something that is not an error."""
    tqdm.write(text, file=stream())  # above a progress bar, if there is one
    stream().flush()


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the fraction done and a line of text."""
    with tqdm(
        total=1.0, file=stream(), bar_format=FORMAT, disable=not shown, miniters=0, mininterval=1
    ) as bar:

        def update(done: float, text: str) -> None:
            if shown:
                bar.set_description_str(text, refresh=False)
                bar.update(min(done, 1.0) - bar.n)

        yield update
