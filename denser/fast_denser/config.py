"""Fast-DENSER's config.json, as our settings."""

import ast
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from denser.errors import DenserError
from denser.grammar import Module
from denser.search import es

SHORT = {"features": (2, 3, 4), "classification": (1,)}
METRICS = {"mse": "rmse"}  # ranks networks alike
PAD = 4  # of its `augmentation` function, which then crops and flips
RATES = (
    "add_layer", "reuse_layer", "remove_layer", "add_connection", "remove_connection",
    "dsge_layer", "macro_layer", "train_longer",
)  # fmt: skip


class Section(BaseModel):
    model_config = ConfigDict(extra="allow")  # what is not a field here is named in a note


class Evolutionary(Section):
    random_seeds: list[int] = []
    numpy_seeds: list[int] = []  # all our random numbers follow from the one seed
    num_generations: int | None = None
    children: int | None = Field(None, alias="lambda")
    MUTATIONS: dict[str, float] = {}


class Structure(Section):
    network_structure: list[tuple[str, int, int]]
    output: str
    macro_structure: list[str] = []
    network_structure_init: dict[str, tuple[int, ...]] = SHORT
    levels_back: dict[str, int] = {}


class Training(Section):
    datagen: str | None = None
    datagen_test: str | None = None
    default_train_time: float | None = None
    fitness_metric: str | None = None


class File(Section):
    EVOLUTIONARY: Evolutionary
    NETWORK: Structure
    TRAINING: Training = Training()


def translate_config(text: str) -> tuple[dict[str, Any], tuple[Module, ...], tuple[str, ...]]:
    """Our settings, the outer level, and a note on each setting that cannot be honoured."""
    import json5

    file = File.model_validate(json5.loads(text))
    search, network, training = file.EVOLUTIONARY, file.NETWORK, file.TRAINING
    ignored = [
        name for part in (file, search, network, training) for name in part.model_extra or ()
    ]
    ignored += [name for name in search.MUTATIONS if name not in RATES]
    arguments = generator_arguments("datagen", training.datagen)
    augments = arguments.get("preprocessing_function") == "augmentation"
    shift, flip = PAD * augments, augments or arguments.pop("horizontal_flip", "") == "True"
    honoured = {"rescale", "horizontal_flip"} | ({"preprocessing_function"} if augments else set())
    ignored += [f"datagen's {name}" for name in arguments if name not in honoured]
    for name in generator_arguments("datagen_test", training.datagen_test).keys() - {"rescale"}:
        ignored.append(f"datagen_test's {name}")

    hidden = [Module(*module) for module in network.network_structure]
    reach = {m.rule: network.levels_back.get(m.rule, 1) for m in hidden}
    reach |= {m.rule: m.most for m in hidden if reach[m.rule] < 0}  # -1 is its word for any
    lengths = network.network_structure_init
    values = {
        "strategy": es.NAME,
        "population": search.children,
        "generations": search.num_generations,
        "seed": next(iter(search.random_seeds), None),
        "levels_back": reach if len(set(reach.values())) > 1 else max(reach.values(), default=1),
        "lengths": "short" if lengths == SHORT else lengths,
        "seconds": training.default_train_time,
        "fitness": METRICS.get(training.fitness_metric or "", training.fitness_metric),
        "shift": shift,
        "flip": flip,
        **{name: rate for name, rate in search.MUTATIONS.items() if name in RATES},
    }
    last = [Module(rule, 1, 1) for rule in (network.output, *network.macro_structure)]
    notes = (f"Not honoured from the config: {', '.join(ignored)}.",) if ignored else ()
    return {k: v for k, v in values.items() if v is not None}, (*hidden, *last), notes


def generator_arguments(name: str, expression: str | None) -> dict[str, str]:
    """The keywords of an `ImageDataGenerator(...)`, as text. It is parsed, and never run."""
    if expression is None or expression.strip() in ("", "None"):
        return {}
    try:
        call = ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        call = None
    if (
        isinstance(call, ast.Call)
        and ast.unparse(call.func).endswith("ImageDataGenerator")
        and sum(isinstance(node, ast.Call) for node in ast.walk(call)) == 1
        and not call.args
    ):
        return {str(keyword.arg): ast.unparse(keyword.value) for keyword in call.keywords}
    raise DenserError(
        f"{name} is {expression:.200}, which is not recognised, and is never evaluated."
        ' Expected "None", or ImageDataGenerator(...) with plain keywords.'
    )
