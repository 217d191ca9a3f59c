"""Saving `search.state`, in which a strategy remembers values from one generation to the next.

The state is stored as JSON, together with the generation that the strategy has just made. The next
call always gets it back from that JSON, so a resumed run sees the same as an uninterrupted one.
JSON has only lists, texts and numbers, so any other value is stored with the name of its type.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from denser.errors import DenserError
from denser.search.candidate import Candidate, Member

LARGEST_STATE = 1_000_000  # characters


def dump_state(state: dict[Any, Any]) -> str:
    """Return a strategy's `state` as text, which is empty if the state is."""
    text = json.dumps(encode(state), separators=(",", ":")) if state else ""
    if len(text) > LARGEST_STATE:
        raise DenserError(
            "search.state is over 1 MB, and is saved for every generation. Keep less in it:"
            " search.history already holds all members."
        )
    return text


def encode(value: Any) -> Any:
    """Turn a `value` into something that JSON can hold."""
    match value:
        case np.generic():
            return encode(value.item())
        case None | bool() | int() | float() | str():
            return value
        case Member():
            return {"member": value.id}
        case Candidate():
            raise DenserError(
                "search.state cannot hold a new child, which has no fitness yet. In the next"
                " generation, you will find that child in search.latest."
            )
        case np.ndarray() if value.dtype.kind in "biuf":
            return {"array": [value.tolist(), value.dtype.name, value.shape]}
        case list():
            return [encode(item) for item in value]
        case tuple() if type(value) is tuple:
            return {"tuple": [encode(item) for item in value]}
        case dict() if type(value) is dict:
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    raise DenserError(
        f"search.state cannot hold a {type(value).__name__}. It can hold numbers, texts, members"
        " and NumPy arrays, and plain lists, tuples and dicts of them."
    )


def members_in(text: str) -> list[int]:
    """Return the ids of the members in a state that `dump_state` has made into this `text`."""
    return [int(id) for id in re.findall(r'\{"member":(\d+)\}', text)]


def load_state(text: str, member: Callable[[int], Member]) -> dict[Any, Any]:
    """The inverse of `dump_state`. `member` finds a member by its id."""

    def decode(stored: dict[str, Any]) -> Any:
        [(kind, content)] = stored.items()
        if kind == "array":
            numbers, dtype, shape = content
            return np.array(numbers, dtype).reshape(shape)
        readers: dict[str, Callable] = {"member": member, "tuple": tuple, "dict": dict}
        return readers[kind](content)

    return dict(json.loads(text, object_hook=decode)) if text else {}
