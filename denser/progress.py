"""Progress bars: on standard error, except in a cell, which would show that in red."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

FORMAT = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the fraction done and a line of text."""
    in_a_notebook = type(sys.stdout).__module__.startswith("ipykernel")  # where stderr is red
    file = sys.stdout if in_a_notebook else sys.stderr
    with tqdm(
        total=1.0, file=file, bar_format=FORMAT, disable=not shown, miniters=0, mininterval=1
    ) as bar:

        def update(done: float, text: str) -> None:
            if shown:
                bar.set_description_str(text, refresh=False)
                bar.update(min(done, 1.0) - bar.n)

        yield update
