"""How the arguments for a run differ from the run that is stored."""

from collections.abc import Callable, Mapping
from typing import Any

from denser.evaluation import Evaluator
from denser.evaluation.describing import objectives_of
from denser.search import STRATEGIES, Settings, find_strategy
from denser.search.settings import COMMON, with_initial_as_texts
from denser.store.description import Description
from denser.wording import listed


def of_evaluator(stored: Description, evaluator: Evaluator) -> list[str]:
    """A sentence if the data, the function or the landscape is not the stored one."""
    if evaluator.data.fingerprint == stored.data.fingerprint:
        return []
    if not (evaluator.info.trains and stored.evaluator.trains):
        if str(evaluator.info) == str(stored.evaluator):
            return [f"{evaluator.info} has changed"]
        return [f"the evaluator was {stored.evaluator} and is now {evaluator.info}"]
    same_name = str(evaluator.data) == str(stored.data)
    now = "has other examples or splits" if same_name else f"is {evaluator.data}"
    return [f"the data was {stored.data} and now {now}"]


def of_settings(
    stored: Description, given: Mapping[str, Any], evaluator: Callable[[], Evaluator]
) -> list[str]:
    """A sentence for each of the `given` settings that differs from the stored setting."""
    given = {name: value for name, value in given.items() if value is not None}
    given = with_initial_as_texts(given)
    strategy = STRATEGIES.get(stored.settings.strategy)
    if strategy and not strategy.shipped and given.get("strategy") == strategy.name:
        # If the user has edited a default since, the new value counts as given.
        now = {name: one.default for name, one in strategy.settings.items()} | {**strategy.defaults}
        given = {name: now[name] for name in now if name in stored.choices.defaults} | given
    old = stored.settings.model_dump(mode="json")
    if given.keys() <= COMMON.keys() - {"racing"}:  # these can be read without the strategy
        settings = Settings.read_common(given)
    else:
        settings = Settings.read({"strategy": old["strategy"]} | given)
        declared = find_strategy(settings.strategy).settings
        old = {name: setting.default for name, setting in declared.items()} | old
    asked = settings.model_dump(mode="json")
    differing = [
        name
        for name in given
        if name in asked and asked[name] not in (old[name], stored.choices.given.get(name))
    ]
    if {"fitness", "objectives"} & set(differing):  # they may be spelled in another way
        fitness, objectives = objectives_of(settings, evaluator())
        asked |= {"fitness": fitness.name, "objectives": [one.name for one in objectives]}
    if asked["examples"]:
        asked["examples"] = min(asked["examples"], stored.data.sizes[0]) or None
    return [
        "the run began with other initial networks"
        if name == "initial"
        else f"the setting {name} was {listed(old[name])} and is now {listed(asked[name])}"
        for name in differing
        if asked[name] != old[name]
    ]
