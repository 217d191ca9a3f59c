"""What all panels have in common."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from markupsafe import Markup

from denser import DenserError, Individual, export
from denser.exports import free_file
from denser.figures.archive import draw_archive
from denser.figures.groups import group_colours
from denser.wording import encodable

from ..page import Page
from ..replays import screens
from ..starting_weights import inherited_layers

if TYPE_CHECKING:
    from ..view import View

Method = TypeVar("Method", bound=Callable[..., None])
ROWS = 50  # of a table at a time


def action(method: Method) -> Method:
    """Let the page call this method, with `act("panel.method", ...)`."""
    method.is_action = True  # type: ignore[attr-defined]
    return method


class Rows(NamedTuple):
    """One page of a long table."""

    shown: Sequence[Any]
    first: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[Any], first: int) -> "Rows":
        first = max(min(first, len(rows) - 1), 0) // ROWS * ROWS
        return cls(rows[first : first + ROWS], first, len(rows))


class Panel:
    name: ClassVar[str]
    title: ClassVar[str] = ""

    def __init__(self, view: "View") -> None:
        self.view, self.workspace = view, view.workspace
        self.first_row = 0
        self._followed: Individual | None = None

    def context(self, page: Page) -> dict[str, Any]:
        """What the template needs beyond the panel, the workspace and the run."""
        return {}

    def status(self) -> str:
        """For the footer, where a panel has more to say than the run."""
        return ""

    def draw(self, page: Page, **more: Any) -> Markup:
        shared = {"panel": self, "view": self.view, "ws": self.workspace, "run": self.workspace.run}
        return page.render(self.name, **shared, **self.context(page), **more)

    def do(self, name: str, args: list[Any]) -> None:
        method = getattr(self, name, None)
        if not (method and getattr(method, "is_action", False)):
            raise DenserError(f"There is no action {self.name}.{name}.")
        self.workspace.notice = ""
        method(*args)

    def selection(self, page: Page) -> dict[str, Any]:
        """For the card of the selected individual."""
        workspace, run = self.workspace, self.workspace.the_run
        one, with_units = workspace.individual, not self.view.has("evolve")
        plays = one and run.description.evaluator.plays
        return {
            "one": one,
            "colours": group_colours(run),
            "screens": screens(page, run, one, workspace.rival, workspace.episode)
            if one and plays
            else [],
            "graph": one and page.network(one.network, None, with_units, inherited_layers(one)),
        }

    def heat_map(self, page: Page, generation: int | None = None) -> str:
        """The name of the blob with the run's archive, once the browser has measured its room."""
        workspace, size = self.workspace, page.size("archive")
        if not size:
            return ""
        return page.svg(draw_archive(workspace.the_run, size, generation, workspace.individual))

    def rows_around_selection(self, individuals: Sequence[Individual]) -> Rows:
        """The page of a table. It turns to an individual once, when the user has selected that."""
        chosen = self.workspace.chosen and self.workspace.chosen.individual
        if chosen is not self._followed and chosen in individuals:
            self.first_row = individuals.index(chosen)
        self._followed = chosen
        return Rows.of(individuals, self.first_row)

    def export(self, subject: Any, stem: str, suffix: str, **options: Any) -> None:
        """Write a file beside the notebook, under a free name, and offer it for download."""

        def write() -> None:
            self.view.exported = export(subject, free_file(stem, suffix), **options).absolute()

        self.workspace.later(f"Saving {stem}{suffix}", write)

    @action
    def download(self) -> None:
        """Send the latest exported file to the browser."""
        if path := self.view.exported:
            try:
                self.view.download = encodable(path.name), path.read_bytes()
            except OSError as error:
                self.view.exported = None
                raise DenserError(
                    f"{path.name} cannot be downloaded: {error.strerror}. Export it again."
                ) from None

    @action
    def close_download(self) -> None:
        self.view.exported = None

    @action
    def turn_to(self, row: int) -> None:
        self.first_row = row


def number(text: str, name: str, whole: bool = False) -> Any:
    """The value of a number field."""
    try:
        return int(text) if whole else float(text)
    except ValueError:
        kind = "a whole number" if whole else "a number"
        raise DenserError(f"{name} must be {kind}, not {text or 'empty'}.") from None
