"""What differs between two networks, layer by layer."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from denser.network.network import Network
from denser.network.phenotype import Part


@dataclass(frozen=True)
class Difference:
    """One row of the comparison. Indices count the layers, and then the learning part."""

    status: Literal["same", "changed", "added", "removed"]
    before: int | None
    after: int | None
    keys: tuple[str, ...] = ()  # for a changed part: "stride 1 → 2"


def compare(before: Network, after: Network) -> list[Difference]:
    """Align equal parts first. Between them, parts of one kind count as changed."""
    old, new = before.phenotype.parts, after.phenotype.parts
    rows: list[Difference] = []
    for tag, start, stop, new_start, new_stop in align(list(map(str, old)), list(map(str, new))):
        if tag == "equal":
            rows += [Difference("same", start + n, new_start + n) for n in range(stop - start)]
            continue
        kinds = ([family(p) for p in old[start:stop]], [family(p) for p in new[new_start:new_stop]])
        for inner, a, a_stop, b, b_stop in align(*kinds):
            olds = range(start + a, start + a_stop)
            news = range(new_start + b, new_start + b_stop)
            if inner == "equal":
                for i, j in zip(olds, news, strict=True):
                    keys = changed_keys(old[i], new[j])
                    rows.append(Difference("changed" if keys else "same", i, j, keys))
            else:
                rows += [Difference("removed", i, None) for i in olds]
                rows += [Difference("added", None, j) for j in news]
    return rows


def align(old: list[str], new: list[str]) -> list:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def family(part: Part) -> str:
    return part.kind if part.opener == "layer" else part.opener


def changed_keys(old: Part, new: Part) -> tuple[str, ...]:
    before, after = {old.opener: old.kind} | old.given, {new.opener: new.kind} | new.given
    return tuple(
        f"{key} {before.get(key, 'default')} → {after.get(key, 'default')}"
        for key in before | after
        if before.get(key) != after.get(key)
    )
