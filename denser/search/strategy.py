"""All strategies by name: the shipped ones, and those that a user registers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from denser.errors import DenserError
from denser.search.schedule import Schedule
from denser.search.setting import Setting
from denser.user_code import is_shipped, require_name
from denser.wording import first_line, suggest

if TYPE_CHECKING:
    from denser.search.search import Search

DEFAULT_STRATEGY = "ga"
DEFAULT_FOR_SEVERAL_OBJECTIVES = "nsga2"

Ask = Callable[["Search"], Iterable[Any]]


@dataclass(frozen=True)
class Strategy:
    """All that the engine, the form and the report know of one. See `register_strategy`."""

    name: str
    ask: Ask
    settings: Mapping[str, Setting]
    defaults: Mapping[str, Any]
    schedule: Schedule | None
    title: str
    steps: Sequence[str]
    operators: Sequence[str]

    @property
    def summary(self) -> str:
        return first_line(self.ask.__doc__)

    @property
    def shipped(self) -> bool:
        return is_shipped(self.ask)


STRATEGIES: dict[str, Strategy] = {}


def register_strategy(
    name: str,
    ask: Ask,
    *,
    settings: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
    schedule: Schedule | None = None,
    title: str = "",
    steps: Sequence[str] = (),
    operators: Sequence[str] = (),
) -> None:
    """Make a function a search strategy: `Run(path, strategy=name)`.

    Registering a name again replaces it.

    Args:
        name: What settings and reports call it.
        ask: `ask(search)` returns the next generation, as a list. See `denser.Search` for what
            it can read and call. It must remember nothing from one call to the next.
        settings: Its own settings, each a default value or a `denser.Setting`.
        defaults: Other defaults for the settings that all strategies have, such as `population`.
        schedule: Its own rule for a second round of training, which takes the place of `racing`.
        title: What a methods paragraph calls it: "Networks were searched with ...".
        steps: Sentences that the Lab shows on what it does after the first generation.
        operators: The shipped operators that it uses, for the Lab to list from the start.

    Example:
        >>> def climb(search):
        ...     if not search.history:
        ...         return [search.random() for _ in range(search.settings.population)]
        ...     return [search.mutate(search.best) for _ in range(search.settings.children)]
        >>> register_strategy("climb", climb, settings={"children": 4})
    """
    from denser.search.settings import COMMON  # that module needs this one's registry

    require_name("A strategy", name, ask)
    if name in STRATEGIES and STRATEGIES[name].shipped:
        raise DenserError(f"{name} is one of the shipped strategies. Choose another name.")
    own = {key: declared(key, value) for key, value in (settings or {}).items()}
    if taken := [key for key in own if key in COMMON]:
        raise DenserError(
            f"All strategies have the setting {taken[0]}."
            f' For another default, give defaults={{"{taken[0]}": ...}}.'
        )
    if unknown := [key for key in defaults or {} if key not in COMMON]:
        raise DenserError(f"defaults cannot hold {unknown[0]}. {suggest(unknown[0], COMMON)}")
    title = title or f"the strategy {name}"
    STRATEGIES[name] = Strategy(name, ask, own, defaults or {}, schedule, title, steps, operators)


def declared(name: str, value: Any) -> Setting:
    """A strategy's own setting, checked. Its name becomes an argument of `Run`."""
    from denser.search.settings import RESERVED

    if not name.isidentifier() or name in RESERVED or name.startswith(("_", "model_")):
        raise DenserError(f"A setting cannot be called {name}. Choose another name.")
    setting = value if isinstance(value, Setting) else Setting(value)
    if not (setting.type or isinstance(setting.default, int | float | str)):
        raise DenserError(
            f"The setting {name} needs a number, a word or a bool as its default,"
            f" not {setting.default!r:.60}."
        )
    setting.read(name, setting.default)
    return setting


def find_strategy(name: str) -> Strategy:
    """The strategy of that name, or a message that says how to register it."""
    if not isinstance(name, str):
        raise DenserError('strategy is a name. Call denser.register_strategy("mine", ask) first.')
    if name not in STRATEGIES:
        raise DenserError(
            f"The strategy {name} is not registered. {suggest(name, STRATEGIES)}"
            f' For your own, call denser.register_strategy("{name}", ask).'
        )
    return STRATEGIES[name]
