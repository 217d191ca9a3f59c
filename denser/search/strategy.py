"""The registry of strategies: those that come with denser, and those that a user adds."""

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
MAP_ELITES = "map-elites"  # Students often write their own, so theirs may take this name.

Ask = Callable[["Search"], Iterable[Any]]


@dataclass(frozen=True)
class Strategy:
    """A registered strategy. The attributes are the arguments of `register_strategy`."""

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
        """The first line of the docstring of `ask`, which the Lab and the docs show."""
        return first_line(self.ask.__doc__)

    @property
    def shipped(self) -> bool:
        """Whether the strategy comes with denser."""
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
    """Register a function as a search strategy, for use as `Run(path, strategy=name)`.

    Registering the same name again replaces the earlier strategy.

    Args:
        name: The name by which settings and reports refer to the strategy.
        ask: `ask(search)` returns the networks of the next generation, as a list. `denser.Search`
            describes what it can read and call. Whatever it must remember from one call to the
            next belongs in `search.state`. The Lab shows the first line of its docstring.
        settings: The strategy's own settings by name, each a default value or a `denser.Setting`.
        defaults: Other defaults for settings that all strategies have, such as `population`.
        schedule: The strategy's own rule for further rounds of training. It replaces `racing`.
        title: The full name. The Lab's menu shows it, and a report uses it in the sentence
            "Networks were searched with ...".
        steps: What the strategy does after generation 0, for the Lab's list "How a run goes".
            The first sentence of a step is its heading: "Select. The best networks ...".
        operators: The built-in operators that it uses, so that the Lab can list them at once.

    Examples:
        >>> def climb(search):
        ...     if not search.history:
        ...         return [search.random() for _ in range(search.settings.population)]
        ...     return [search.mutate(search.best) for _ in range(search.settings.children)]
        >>> register_strategy("climb", climb, settings={"children": 4})
    """
    from denser.search.settings import COMMON  # here, since that module imports this one

    require_name("A strategy", name, ask)
    if name in STRATEGIES and STRATEGIES[name].shipped and name != MAP_ELITES:
        raise DenserError(f"{name} is one of the shipped strategies. Choose another name.")
    if not isinstance(schedule, Schedule | None):
        raise DenserError("schedule must be a Schedule. Write schedule=denser.Schedule(function).")
    own = {key: declared(key, value) for key, value in (settings or {}).items()}
    if taken := [key for key in own if key in COMMON]:
        raise DenserError(
            f"All strategies have the setting {taken[0]}."
            f' To change its default, give defaults={{"{taken[0]}": ...}}.'
        )
    if unknown := [key for key in defaults or {} if key not in COMMON]:
        raise DenserError(f"defaults cannot hold {unknown[0]}. {suggest(unknown[0], COMMON)}")
    title = title or f"the strategy {name}"
    STRATEGIES[name] = Strategy(name, ask, own, defaults or {}, schedule, title, steps, operators)


def declared(name: str, value: Any) -> Setting:
    """Check the definition of a strategy's setting, whose `name` becomes an argument of `Run`."""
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
    """Return the strategy with this `name`, or raise an error that says how to register it."""
    if not isinstance(name, str):
        raise DenserError(
            'strategy must be a name. Call denser.register_strategy("mine", ask) first,'
            ' and then give strategy="mine".'
        )
    if name not in STRATEGIES:
        raise DenserError(
            f"The strategy {name} is not registered. {suggest(name, STRATEGIES)}"
            f' To use your own, call denser.register_strategy("{name}", ask).'
        )
    return STRATEGIES[name]
