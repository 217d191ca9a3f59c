"""The colours of all pictures. In a widget, the light or dark theme replaces them by name."""

import re

COLOURS = {
    "paper": "#fffffe",
    "ink": "#1c2430",
    "muted": "#5f6b7a",
    "line": "#d9dee5",
    "edge": "#8793a3",
    "accent": "#2563c9",
    "good": "#157a4a",
    "warn": "#b05a00",
    "bad": "#c22f3a",
    "violet": "#7c4dc4",
    "teal": "#0b7f8c",
    "convolution": "#dce9fc",
    "pooling": "#dcf2e6",
    "dense": "#ece3fa",
    "regulariser": "#fbeed5",
    "plain": "#f0f2f5",
}
SERIES = ("accent", "warn", "good", "violet", "bad", "teal")

_NAMES = {colour: name for name, colour in COLOURS.items()}


def themed(svg: str) -> str:
    """The SVG with CSS variables (`--dn-ink` and so on) in place of the palette's colours."""

    def variable(match: re.Match[str]) -> str:
        return f"{match[1]}var(--dn-{_NAMES[match[2]]})" if match[2] in _NAMES else match[0]

    return re.sub(r'((?:fill|stroke)(?:="|: ))(#[0-9a-f]{6})', variable, svg)
