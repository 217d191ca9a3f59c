"""The configs of Fast-DENSER and of its forks, evodenss among them, as our settings.

The forks keep the same settings in other sections, and under a few other names. So a setting is
known by its name alone, in whichever section it stands.
"""

import ast
from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from denser.errors import DenserError
from denser.grammar import Module
from denser.grammar.reporting import NO_SELF_SUPERVISION
from denser.search import es

SHORT = {"features": (2, 3, 4), "classification": (1,)}
METRICS = {"mse": "rmse"}  # ranks networks alike
PAD = 4  # of its `augmentation` function, which then crops and flips
SECTIONS = ("evolutionary", "network", "training", "setup", "architecture", "learning", "fitness")
RATES = (
    "add_layer", "reuse_layer", "remove_layer", "add_connection", "remove_connection",
    "dsge_layer", "macro_layer", "train_longer",
)  # fmt: skip
RENAMED_RATES = {"dsge_topological": "dsge_layer", "dsge_non_topological": "macro_layer"}


def named(*names: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasChoices(*names))


class Expansions(BaseModel):
    min_expansions: int = Field(ge=0, le=10_000)
    max_expansions: int = Field(ge=0, le=10_000)


class ModuleEntry(BaseModel):
    """How evodenss describes one module."""

    name: str
    network_structure: tuple[int, int] | Expansions
    network_structure_init: tuple[int, ...] | Expansions = ()
    levels_back: int = 1


class File(BaseModel):
    model_config = ConfigDict(extra="allow")  # what is not a field here is named in a note

    random_seeds: list[int] = []
    numpy_seeds: list[int] = []  # all our random numbers follow from the one seed
    generations: int | None = named("num_generations", "generations")
    children: int | None = named("lambda")
    rates: dict[str, float] = named("mutations", "mutation", default={})
    reuse_layer: float | None = None  # evodenss has a chance of its own for first networks
    network_structure: list[tuple[str, int, int]] = []
    network_structure_init: dict[str, tuple[int, ...]] = SHORT
    levels_back: dict[str, int] = {}
    modules: list[ModuleEntry] = []
    output: str
    macro_structure: list[str] = named("macro_structure", "extra_components", default=[])
    learning_type: str = "supervised"
    datagen: str | None = None
    datagen_test: str | None = None
    augmentation: dict[str, dict[str, Any] | None] | None = None
    default_train_time: float | None = None
    fitness_metric: str | None = named("fitness_metric", "metric_name")


def is_theirs(config: Mapping[str, Any]) -> bool:
    """Whether a config is one of Fast-DENSER's family. Ours have no sections."""
    return any(str(name).lower() in SECTIONS and isinstance(config[name], dict) for name in config)


def without_sections(config: Mapping[str, Any], depth: int = 2) -> dict[str, Any]:
    """All its settings by their names, in lower case. An empty one counts as left out."""
    settings: dict[str, Any] = {}
    for name, value in config.items():
        if str(name).lower() in SECTIONS and isinstance(value, dict) and depth:
            settings |= without_sections(value, depth - 1)
        elif value is not None:
            settings[str(name).lower()] = value
    return settings


def translate_config(
    config: Mapping[str, Any],
) -> tuple[dict[str, Any], tuple[Module, ...], tuple[str, ...]]:
    """Our settings, the outer level, and a note on the settings that cannot be honoured."""
    settings = without_sections(config)
    if settings.get("learning_type", "supervised") != "supervised":
        raise DenserError(f"It is for self-supervised training. {NO_SELF_SUPERVISION}")
    if "output" not in settings:
        raise DenserError(
            "It has sections, as a Fast-DENSER config has, but names no output rule."
            " A config with denser's own settings has no sections."
        )
    file = File.model_validate(settings)
    rates = {RENAMED_RATES.get(name, name): rate for name, rate in file.rates.items()}
    shift, flip, left_out = augmentation_of(file)
    ignored = [*(file.model_extra or ()), *(name for name in rates if name not in RATES), *left_out]

    hidden, lengths, levels_back = structure_of(file)
    reach = {m.rule: levels_back.get(m.rule, 1) for m in hidden}
    reach |= {m.rule: m.most for m in hidden if reach[m.rule] < 0}  # -1 is its word for any
    values = {
        "strategy": es.NAME,
        "population": file.children,
        "generations": file.generations,
        "seed": next(iter(file.random_seeds), None),
        "levels_back": reach if len(set(reach.values())) > 1 else max(reach.values(), default=1),
        "lengths": "short" if lengths == SHORT else lengths,
        "seconds": file.default_train_time,
        "fitness": METRICS.get(file.fitness_metric or "", file.fitness_metric),
        "shift": shift,
        "flip": flip,
        "reuse_at_start": rates.get("reuse_layer")
        if file.reuse_layer is None
        else file.reuse_layer,
        **{name: rate for name, rate in rates.items() if name in RATES},
    }
    last = [Module(rule, 1, 1) for rule in (file.output, *file.macro_structure)]
    notes = (f"Not honoured from the config: {', '.join(ignored)}.",) if ignored else ()
    return {k: v for k, v in values.items() if v is not None}, (*hidden, *last), notes


def structure_of(file: File) -> tuple[list[Module], dict[str, tuple[int, ...]], dict[str, int]]:
    """The modules before the output layer; and for each, its first lengths and its levels back."""
    if not file.modules:
        if "network_structure" not in file.model_fields_set:
            raise DenserError("It has neither network_structure nor modules.")
        hidden = [Module(*module) for module in file.network_structure]
        return hidden, file.network_structure_init, file.levels_back
    hidden, lengths = [], {}
    for entry in file.modules:
        allowed, first = entry.network_structure, entry.network_structure_init
        if isinstance(allowed, Expansions):
            allowed = allowed.min_expansions, allowed.max_expansions
        if isinstance(first, Expansions):
            first = tuple(range(first.min_expansions, first.max_expansions + 1))
        hidden.append(Module(entry.name, *allowed))
        lengths[entry.name] = first
    return hidden, lengths, {entry.name: entry.levels_back for entry in file.modules}


def augmentation_of(file: File) -> tuple[int, bool, list[str]]:
    """Our `shift` and `flip`, and the names of all other augmentation."""
    arguments = generator_arguments("datagen", file.datagen)
    augments = arguments.get("preprocessing_function") == "augmentation"
    shift, flip = PAD * augments, augments or arguments.pop("horizontal_flip", "") == "True"
    honoured = {"rescale", "horizontal_flip"} | ({"preprocessing_function"} if augments else set())
    others = [f"datagen's {name}" for name in arguments if name not in honoured]
    in_tests = generator_arguments("datagen_test", file.datagen_test)
    others += [f"datagen_test's {name}" for name in in_tests if name != "rescale"]

    for stage, steps in (file.augmentation or {}).items():  # as evodenss writes it
        for name, options in (steps or {}).items():
            trains = stage in ("train", "downstream") and isinstance(options, dict)
            if trains and name == "random_crop" and "padding" in options:
                shift = options["padding"]
            elif trains and name == "random_horizontal_flip" and options.get("probability") == 0.5:
                flip = True
            else:
                others.append(f"{stage}'s {name}")
    return shift, flip, others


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
