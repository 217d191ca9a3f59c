"""A run's report: one HTML page that needs no other files."""

from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from denser import glossary, wording
from denser.data import DataInfo
from denser.evaluation.control import SEARCH_EPISODES, TEST_EPISODES
from denser.evaluation.describing import ONLY_FOR_TRAINING
from denser.exports.names import run_name
from denser.exports.training_notes import training_notes
from denser.fast_denser.inference import inferred_parts
from denser.figures import charts
from denser.figures.archive import draw_archive
from denser.figures.family import draw_family
from denser.figures.network import draw_network
from denser.layers.pretrained import WEIGHTS
from denser.network.phenotype import has_stem
from denser.retraining import Retraining
from denser.retraining.names import augmentation_note
from denser.runs import Run
from denser.search import STRATEGIES, Settings
from denser.studies.measures import tested
from denser.training.recipes import recipe_title
from denser.wording import counted

SIZE = (440, 250)


def report(run: Run) -> str:
    """The HTML of the `run`'s report."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(compact=wording.compact, duration=wording.duration)
    environment.filters.update(retraining=run.retraining, recipe_title=recipe_title)
    environment.filters["augmentation_note"] = augmentation_note
    template = (resources.files("denser.exports") / "report.html").read_text("utf-8")
    best, pictures = run.best_so_far, {}
    if best:
        pictures = {
            "fitness": charts.fitness_chart(run, SIZE).svg(),
            "pareto": charts.pareto_chart(run, SIZE).svg(),
            "family": draw_family(run, best, 900, min(40 + 24 * len(run.population()), 420)),
            "network": draw_network(best.network),
        }
    if best and run.description.axes:
        pictures["archive"] = draw_archive(run, (900, 320))
    by_data: dict[str, list[Retraining]] = {}
    for one in run.retrainings:
        by_data.setdefault(one.record.data.fingerprint, []).append(one)
    curves = [charts.curves_chart(alike[-8:], size=SIZE).svg() for alike in by_data.values()]
    terms: dict[str, str] = {}  # the page collects these, and lists them at its end

    def term(name: str, text: str = "") -> Markup:
        terms[glossary.heading(name)] = definition = glossary.DEFINITIONS[name]
        return Markup('<span class="term" title="{}">{}</span>').format(definition, text or name)

    return environment.from_string(template).render(
        term=term,
        terms=terms,
        run=run,
        name=run_name(run),
        best=best,
        settings=settings_in_use(run),
        curves=map(Markup, curves),
        methods=methods(run),
        pictures={name: Markup(svg) for name, svg in pictures.items()},
    )


def settings_in_use(run: Run) -> dict[str, str]:
    """Each setting as text. Those that denser chose from the data or the machine are marked."""
    description = run.description
    unused = () if description.evaluator.trains else ONLY_FOR_TRAINING
    derived = description.choices.derived.keys() - description.choices.given.keys()
    return {
        name: wording.listed(value) + (" (derived)" if name in derived else "")
        for name, value in run.settings.model_dump().items()
        if name not in unused and value not in (None, (), {})
    }


def methods(run: Run) -> str:
    """A paragraph for a paper, from the stored facts alone."""
    description, settings = run.description, run.settings
    trainings = len(run.statistics.progress())
    if description.imported_from:
        origin = (
            f"This run was imported from Fast-DENSER's folder {description.imported_from}: "
            f"{counted(trainings, 'record')} in {counted(run.generations, 'generation')}."
            f" {inferred_parts(run.grammar)}"
        )
        return " ".join([origin, *result_sentences(run)])
    strategy = describe_strategy(settings)
    sentences = [
        f"Networks for {description.subject} were searched with {strategy}, in the space of the"
        f" grammar {run.grammar.name}, from seed {settings.seed}.",
        *evaluation_sentences(run, trainings),
    ]
    if not settings.revisit and (known := STRATEGIES.get(settings.strategy)) and known.shipped:
        sentences.append("A network that the run had already tried was replaced by a new one.")
    if description.has_several_objectives:
        aims = (
            f"{one.title} ({'higher' if one.maximise else 'lower'} is better)"
            for one in description.objectives
        )
        sentences.append(
            f"The objectives were {' and '.join(aims)}; the Pareto front has"
            f" {counted(len(run.front), 'network')}."
        )
    for one in description.measurements:
        sentences.append(f"The {one.heading} was measured on each trained model.")
    if description.timing_remark:
        sentences.append(description.timing_remark)
    if settings.seconds:
        sentences.append("With a budget in seconds, the run is not exactly repeatable.")
    if point := description.branched_from:
        sentences.append(f"It began with generation {point.generation} of the run {point.run}.")
    if settings.initial:
        sentences.append(f"Generation 0 had {counted(len(settings.initial), 'initial network')}.")
    if seeded := sum(one.origin.kind == "known" for one in run.individuals):
        sentences.append(f"Generation 0 had {counted(seeded, 'known network')} of denser's own.")
    if by_hand := sum(one.origin.kind == "by-hand" for one in run.individuals):
        sentences.append(f"The user added {counted(by_hand, 'network')} by hand.")
    if best := run.best_so_far:
        sentences.append(
            f"The fittest network ({best.parameters:,} trainable parameters) reached {best.shown}."
        )
        if description.evaluator.has_data or description.evaluator.tests_networks:
            sentences.append("That score is optimistic, because the network was selected by it.")
    sentences += result_sentences(run)
    libraries = ("denser", "keras")
    versions = [f"{name} {v}" for name, v in description.versions.items() if name in libraries]
    return " ".join([*sentences, f"Software: {', '.join(versions)}."])


def evaluation_sentences(run: Run, trainings: int) -> list[str]:
    """Where the scores came from, and how many the search took."""
    description, generations = run.description, counted(run.latest_generation + 1, "generation")
    info, data = description.evaluator, description.data
    if info.trains:
        measured = "on the validation examples"
        if description.folds > 1:
            measured = (
                f"in {description.folds}-fold cross-validation on training and validation together"
            )
            if data.in_time:
                measured += ", each fold predicted from earlier examples"
        sentences = [
            split_sentence(data),
            f"The search made {counted(trainings, 'training')} in {generations}, with a budget of"
            f" {description.budget}.",
            *training_notes(run),
            f"Fitness was {run.objective.title} {measured};"
            " the search never saw the test examples.",
        ]
        if run.settings.balance:
            sentences.append("Training sampled all classes equally often.")
        return sentences
    results, title = counted(trainings, "result"), run.objective.title
    count = f"The search trained nothing: {info} gave it {results} in {generations}."
    if info.plays:
        fitness = (
            f"The genes held the weights. Fitness was the mean return in {len(SEARCH_EPISODES)}"
            " fixed episodes, or in fewer if a network was unlikely to beat the best one. A test"
            f" plays {len(TEST_EPISODES)} other episodes."
        )
        return [count, fitness]
    if info.uses_weights:
        fitness = f"The genes held the weights, and fitness was the training {title}."
        return [split_sentence(data), count, fitness]
    if info.has_data:
        fitness = f"Fitness was its {title}; the function never saw the test examples."
        return [split_sentence(data), count, fitness]
    if info.is_own_code:
        return [count, f"Fitness was its {title}."]
    fitness = f"Fitness was the recorded validation {title}; the search never saw the test scores."
    return [count, *filter(None, [info.about]), fitness]


def split_sentence(data: DataInfo) -> str:
    """How many examples each split has, and what decided that."""
    (train, validation, test), name = data.sizes, data.divided_by
    by = f", in the order of {name}" if data.in_time else f", in splits by {name}"
    return (
        f"The data was divided into {train:,} training, {validation:,} validation and {test:,}"
        f" test examples{by if name else ''}."
    )


def describe_strategy(settings: Settings) -> str:
    """Its name for a paper, with its own settings and the user's operators."""
    known = STRATEGIES.get(settings.strategy)
    values = {"population": settings.population} | settings.own
    values |= {f"the operator {name} at": chance for name, chance in settings.operators.items()}
    listed = ", ".join(
        f"{name.replace('_', ' ')} {value}" for name, value in values.items() if value is not None
    )
    return f"{known.title if known else f'the strategy {settings.strategy}'} ({listed})"


def result_sentences(run: Run) -> list[str]:
    """How the run's result was trained and chosen, what it reached, and the count of tests."""
    result, tests = run.result, len(run.tests)
    if run.lookups and not (result and result.marked):
        found = tested(run)
        is_table = run.description.evaluator.is_table
        verb, recorded = ("looked up", "recorded ") if is_table else ("measured", "")
        count = f"In all, the run {verb} {counted(found.tests, 'test score')}."
        if found.score is None:
            return ["The fittest network has not been tested.", count]
        score = run.objective.show(found.score)
        return [f"Its {recorded}test {run.objective.title} is {score}.", count]
    if not result:
        made = f"The run has no result on its own data, after {counted(tests, 'test')}."
        return [made] if tests else []
    trainings = "; ".join(dict.fromkeys(map(training_of, result.members)))
    how = "marked by hand" if result.marked else result.choice
    sentences = [
        f"The result is {result.name} ({how}): {trainings}, on {result.data.name}.",
        "It has not been tested.",
    ]
    if test := result.test:
        copies = augmentation_note(result.copies)
        score = f"{test.objective.show(test.score)} ({test.uncertainty})"
        sentences[1] = f"It reached a test {test.objective.title} of {score}{copies}."
        sentences += filter(None, [test.comparison])
    if not result.members[0].on_own_data:
        sentences.append(other_data_sentence(result.data, run.description.data))
    if tests:
        elsewhere = f", and {tests - result.tests} on other data" if tests > result.tests else ""
        sentences.append(
            f"In all, the run made {counted(result.tests, 'test')} on these examples{elsewhere}."
        )
    return [*sentences, result.warning] if result.warning else sentences


def other_data_sentence(other: DataInfo, searched: DataInfo) -> str:
    train, validation, test = other.sizes
    alike = other.classes == searched.classes and (
        other.shape == searched.shape
        or {c.name for c in other.columns} & {c.name for c in searched.columns}
    )
    return (
        f"That is not the data of the search: it has {train:,} training, {validation:,} validation"
        f" and {test:,} test examples"
        + (", and the search may have seen some of these test examples." if alike else ".")
    )


def training_of(one: Retraining) -> str:
    """How a retraining's model was trained, as part of a sentence."""
    record = one.record
    note = f" ({one.length_note})" if one.length_note else ""
    text = f"{one.network_name}, retrained for {one.length}{note}"
    text += f" with the recipe {record.recipe}"
    if record.planned:
        text += " (as in the search, since a longer training ended worse)"
    if record.refit:
        text += ", and refitted on training and validation together"
    if has_stem(record.phenotype):
        text += f" (its frozen stem has the pretrained weights {WEIGHTS.repository})"
    return text
