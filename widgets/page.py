"""One drawing of a widget: its HTML, and the large pictures that travel beside it."""

import hashlib
import json
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from denser import Individual, Network, glossary, wording
from denser.evaluation.control import SEARCH_EPISODES
from denser.figures.groups import group_title
from denser.figures.network import Inherited, Marks, draw_network
from denser.figures.palette import themed
from denser.genotype import Change, operator_title
from denser.genotype.operators import TITLES

from .folds import Folds, structure
from .painter import painter
from .starting_weights import starting_weights

if TYPE_CHECKING:
    from denser.figures.canvas import Chart, Size

T = TypeVar("T")


def act(action: str, *args: object) -> Markup:
    """The attributes that make an element call a panel's method. A field adds its value."""
    return Markup('data-action="{}" data-args="{}"').format(action, json.dumps(args))


# The page that is being drawn. Imported macros cannot see a template's variables, so `term` finds
# the page here.
_page: ContextVar["Page"] = ContextVar("page")


def term(name: str, text: str = "") -> Markup:
    """A word of the glossary, which shows its definition and is listed under Help.

    Args:
        name: The word as the glossary has it.
        text: What to show, if that is not the `name` itself, such as a plural.
    """
    heading, definition = glossary.heading(name), glossary.DEFINITIONS[name]
    _page.get().terms[heading] = definition
    html = Markup('<span class="dn-term" data-term="{}" data-definition="{}">{}</span>')
    return html.format(heading, definition, text or name)


def mutations_in_brief(changes: Sequence[Change]) -> str:
    """Name a child's mutations for a table. Several are counted, but the user's own are named."""
    names = [change.operator for change in changes]
    if len(names) == 1:
        return operator_title(names[0])
    own = [name for name in names if name not in TITLES]
    if not own:
        return f"{len(names)} mutations"
    others = [f"{len(names) - len(own)} more"] if len(own) < len(names) else []
    return wording.in_words([*dict.fromkeys(own), *others])


templates = Environment(
    loader=PackageLoader("denser.widgets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(
    act=act, term=term, starting_weights=starting_weights, episodes=SEARCH_EPISODES
)
templates.filters.update(
    duration=wording.duration,
    capitalised=wording.capitalised,
    compact=wording.compact,
    counted=wording.counted,
    dimensions=wording.dimensions,
    operator_title=operator_title,
    group_title=group_title,
    mutations_in_brief=mutations_in_brief,
)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


class Plot(NamedTuple):
    """A chart as a template shows it."""

    name: str
    svg: str = ""  # the names of blobs
    points: str = ""
    ring: tuple[float, float] | None = None  # where the selected network is
    ringed: int | None = None  # the number of that network


class Page:
    """`blobs` are named by their content, so the browser is sent only those that it lacks."""

    def __init__(self, owner: str, sizes: dict[str, list[int]], folds: Folds) -> None:
        self.owner, self.sizes, self.folds = owner, sizes, folds
        self.blobs: dict[str, str] = {}
        self.terms: dict[str, str] = {}  # the glossary's entries that the page uses
        self.unfinished = False  # something is still being painted

    def render(self, template: str, **context: Any) -> Markup:
        _page.set(self)
        html = templates.get_template(f"{template}.html").render(page=self, **context)
        return Markup(wording.encodable(html))

    def blob(self, content: str) -> str:
        self.blobs[name := digest(content)] = content
        return name

    def svg(self, svg: str) -> str:
        return self.blob(themed(svg))

    def network(
        self,
        network: Network,
        marks: Marks | None = None,
        with_units: bool = True,
        inherited: Inherited | None = None,
    ) -> str:
        """The graph of a `network`, in which a click folds and unfolds a block."""
        svg = draw_network(
            network, marks, self.folds.folded(network, marks or {}), with_units, inherited
        )
        return self.svg(svg.replace("<svg", f'<svg data-structure="{structure(network)}"', 1))

    def size(self, name: str) -> "Size | None":
        """That of the element with this `data-size`, once the browser has measured it."""
        width, height = self.sizes.get(name, (0, 0))
        return (width, height) if width and height else None

    def slowly(
        self, name: str, key: Hashable, make: Callable[[], T], may_be_stale: bool = True
    ) -> T | None:
        """What `make` gives for `key`. Until then, None, or the last value if it `may_be_stale`."""
        value, ready = painter.get((self.owner, name), key, make)
        self.unfinished |= not ready
        return value if ready or may_be_stale else None

    def plot(
        self,
        name: str,
        key: Hashable,
        draw: Callable[[Any, "Size"], "Chart"],
        selected: Individual | None = None,
    ) -> Plot:
        """`draw` is handed the module `denser.figures.charts`, which takes a while to import."""
        size = self.size(name)
        painted = size and self.slowly(name, (key, size), lambda: paint(draw, size))
        if not painted:
            return Plot(name)
        chart, svg, points = painted
        placed = selected and selected.fitness is not None and chart.place
        ring = tuple(chart.pixels([selected])[0].round(1)) if selected and placed else None
        return Plot(
            name, self.blob(svg), self.blob(points), ring, selected.id if selected else None
        )


def paint(draw: Callable[[Any, "Size"], "Chart"], size: "Size") -> tuple["Chart", str, str]:
    from denser.figures import charts

    chart = draw(charts, size)
    svg = themed(chart.svg())
    places = chart.pixels(chart.individuals).round().tolist()
    points = [
        [x, y, one.id, f"#{one.id} · {one.shown}"]
        for one, (x, y) in zip(chart.individuals, places, strict=True)
    ]
    return chart, svg, json.dumps(points)
