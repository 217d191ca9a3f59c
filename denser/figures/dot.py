"""Graphviz: `graphviz` writes the DOT, and pygraphviz lays it out, with no system install."""

import html
import os
import re
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import graphviz
import pygraphviz

from denser.figures.palette import COLOURS
from denser.wording import printable

FONT = "Helvetica"

_graphviz_lock = threading.Lock()  # the C library has global state


class Line(NamedTuple):
    """One line of a node's label."""

    text: str
    colour: str = "ink"
    size: float = 11
    bold: bool = False
    port: str = ""


def new_graph(direction: str, **attributes: str) -> graphviz.Digraph:
    return graphviz.Digraph(
        graph_attr={"rankdir": direction, "bgcolor": COLOURS["paper"], "pad": "0.1", **attributes},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": FONT, "height": "0"},
        edge_attr={"color": COLOURS["edge"], "arrowsize": "0.55", "fontname": FONT},
    )


def escape(text: str) -> str:
    """Escape a `text`, so that Graphviz reads it neither as markup nor as a backslash code."""
    return html.escape(printable(text).replace("\\", "\\\\"))


def label(lines: list[Line], width: int = 0) -> str:
    rows = []
    for line in lines:
        text = f"<B>{escape(line.text)}</B>" if line.bold else escape(line.text)
        font = f'<FONT COLOR="{COLOURS[line.colour]}" POINT-SIZE="{line.size}">{text}</FONT>'
        if line.text:
            rows.append(f'<TR><TD ALIGN="LEFT" WIDTH="{width}" PORT="{line.port}">{font}</TD></TR>')
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">{"".join(rows)}</TABLE>>'


def lay_out(source: str, format: str) -> bytes:
    """Draw the DOT `source`, and return the content of a file in the `format` svg, pdf or png."""
    with _graphviz_lock:
        load_fonts()
        graph = pygraphviz.AGraph(string=source)
        graph.graph_attr.update({"dpi": 200} if format == "png" else {})
        return graph.draw(format=format, prog="dot")


@lru_cache(maxsize=256)
def render(source: str) -> str:
    """Draw the DOT `source` as an `<svg>` element, with one pixel for each point."""
    svg = lay_out(source, "svg").decode()
    svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r'width="(\d+)pt" height="(\d+)pt"', r'width="\1" height="\2"', svg, count=1)


@cache
def load_fonts() -> None:
    """Let Graphviz load its fonts, and hide the warnings that this causes.

    The Fontconfig in pygraphviz's wheel warns about the font files of newer systems. It writes to
    the standard error of the process, which a notebook would show in red.
    """
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            pygraphviz.AGraph(string="digraph { a }").draw(format="svg", prog="dot")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
