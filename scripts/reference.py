"""Write the parts of the docs that come from the code: python -m scripts.reference"""

import html
import inspect
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import typer

from denser import Grammar, Settings, Space, glossary
from denser.cli import app
from denser.figures.network import draw_network
from denser.layers import OPTIMISERS, Key, Kind
from denser.layers.augmentation import SHIPPED_AUGMENTATIONS
from denser.layers.registry import SHIPPED
from denser.runs.loop import evolve
from denser.search import STRATEGIES

DOCS = Path(__file__).parent.parent / "docs"
README = DOCS.parent / "README.md"
PICTURE = DOCS / "pictures" / "first-network.svg"
PICTURED_NETWORK = """
layer:conv num-filters:16 filter-shape:5 act:relu
layer:pool-max kernel-size:2
layer:conv num-filters:32 filter-shape:3 act:relu
layer:fc
"""


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def spelled(key: Key) -> str:
    default = key.default[0] if isinstance(key.default, tuple) else key.default
    if key.required:
        return f"**`{key.name}`**"
    return f"`{key.name}`" if default is None else f"`{key.name}` ({default})"


def kinds(opener: str, found: Iterable[Kind]) -> str:
    rows = [(f"`{opener}:{k.name}`", k.summary, ", ".join(map(spelled, k.keys))) for k in found]
    return table(["Word", "Meaning", "Keys (default)"], rows)


def keys() -> str:
    kinds = [*SHIPPED, *SHIPPED_AUGMENTATIONS, *OPTIMISERS.values()]
    every = [key for kind in reversed(kinds) for key in kind.keys]
    found = {key.name: key for key in sorted(every, key=lambda key: len(key.options))}
    rows = [(f"`{name}`", key.summary, key.accepts) for name, key in sorted(found.items())]
    return table(["Key", "Meaning", "Allowed values"], rows)


def settings() -> str:
    fields: Mapping[str, Any] = Settings.model_fields
    rows = [
        (f"`{name}`", "" if f.default in (None, (), {}) else f.default, f.description)
        for name, f in fields.items()
    ]
    return table(["Setting", "Default", "Meaning"], rows)


def strategies() -> str:
    shipped = [one for one in STRATEGIES.values() if one.shipped]
    rows = [
        (f"`{one.name}`", one.summary, ", ".join(f"`{k}={v!r}`" for k, v in one.defaults.items()))
        for one in shipped
    ]
    own = [
        (f"`{one.name}`", f"`{name}`", setting.default, setting.description)
        for one in shipped
        for name, setting in one.settings.items()
    ]
    first = table(["Strategy", "Description", "Defaults that it changes"], rows)
    return first + "\n" + table(["Strategy", "Its own setting", "Default", "Meaning"], own)


def commands() -> str:
    found: Mapping[str, Any] = typer.main.get_command(app).commands  # type: ignore[attr-defined]
    rows = []
    for name, command in found.items():
        arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        options = [f"`{p.opts[0]}`" for p in command.params if p.param_type_name == "option"]
        usage = " ".join([name, *arguments])
        rows.append((f"`{usage}`", command.help.partition("\n")[0], " ".join(options)))
    return table(["Command", "What it does", "Options"], rows)


def terms() -> str:
    """The glossary, with a heading for each topic and for each term, so that both can be linked."""
    lines = []
    for topic, definitions in glossary.TOPICS.items():
        lines.append(f"\n## {topic}\n")
        for term, definition in definitions.items():
            lines.append(
                f"\n### {glossary.heading(term)}\n\n{html.escape(definition, quote=False)}\n"
            )
    return "".join(lines) + "\n"


def loop() -> str:
    """The loop of a search, exactly as it stands in the source."""
    return f"<!-- not run -->\n```python\n{inspect.getsource(evolve)}```\n"


TABLES = {
    "loop": loop,
    "glossary": terms,
    "layers": lambda: kinds("layer", SHIPPED),
    "augmentations": lambda: kinds("augment", SHIPPED_AUGMENTATIONS),
    "optimisers": lambda: kinds("learning", OPTIMISERS.values()),
    "keys": keys,
    "settings": settings,
    "strategies": strategies,
    "commands": commands,
}


def refreshed(text: str) -> str:
    pattern = r"(?s)(<!-- table: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(pattern, lambda match: match[1] + TABLES[match[2]]() + match[3], text)


def first_network() -> str:
    """Draw one network of the README's grammar as SVG. `encode` refuses any other network."""
    [text] = re.findall(r"(?s)first\.grammar\n(.*?)```", README.read_text("utf-8"))
    grammar = Grammar.parse(text)
    space = Space(grammar, input_shape=(28, 28, 1), outputs=10)
    return draw_network(space.network(grammar.encode(PICTURED_NETWORK)))


if __name__ == "__main__":
    PICTURE.write_text(first_network(), "utf-8")
    for page in DOCS.glob("*.md"):
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
