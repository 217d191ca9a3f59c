"""A run as one page that needs nothing else."""

from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from denser import wording
from denser.figures import charts
from denser.figures.family import draw_family
from denser.figures.network import draw_network
from denser.runs import Run
from denser.search import STRATEGIES, Settings
from denser.wording import counted

SIZE = (440, 250)


def report(run: Run) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(compact=wording.compact, duration=wording.duration)
    template = (resources.files("denser.exports") / "report.html").read_text("utf-8")
    best, pictures = run.history.best, {}
    if best:
        pictures = {
            "fitness": charts.fitness_chart(run, SIZE).svg(),
            "pareto": charts.pareto_chart(run, SIZE).svg(),
            "family": draw_family(run, best, 900, min(40 + 24 * len(run.population()), 420)),
            "network": draw_network(best.network),
        }
    if run.retrainings:
        pictures["curves"] = charts.curves_chart(run.retrainings[-8:], size=SIZE).svg()
    return environment.from_string(template).render(
        run=run,
        best=best,
        methods=methods(run),
        pictures={name: Markup(svg) for name, svg in pictures.items()},
    )


def methods(run: Run) -> str:
    """A paragraph for a paper, from the stored facts alone."""
    description, settings, data = run.description, run.settings, run.description.data
    trainings = len(run.statistics.progress())
    if description.imported_from:
        return (
            f"This run was imported from Fast-DENSER's folder {description.imported_from}: "
            f"{counted(trainings, 'record')} in {counted(run.generations, 'generation')}."
            " Its grammar and its lineage are inferred."
        )
    strategy = describe_strategy(settings)
    train, validation, test = data.sizes
    sentences = [
        f"Networks for {data} were searched with {strategy}, in the space of the grammar"
        f" {run.grammar.name}, from seed {settings.seed}.",
        f"The data was divided into {train:,} training, {validation:,} validation and {test:,} test"
        " examples.",
        f"The search made {counted(trainings, 'training')} in"
        f" {counted(run.generations, 'generation')}, with a budget of {description.budget}.",
        f"Fitness was {run.objective.title} on the validation examples; the search never had the"
        " test examples.",
    ]
    if settings.seconds:
        sentences.append("With a budget in seconds, the run is not exactly repeatable.")
    if point := description.branched_from:
        sentences.append(f"It began with generation {point.generation} of the run {point.run}.")
    if by_hand := sum(one.origin.kind == "by-hand" for one in run.individuals):
        sentences.append(f"{counted(by_hand, 'individual')} came in by hand.")
    if best := run.history.best:
        sentences.append(
            f"The fittest network ({best.parameters:,} trainable parameters) reached {best.shown},"
            " a figure that selection flatters."
        )
    tested = [one for one in run.retrainings if one.tested]
    if tested and (found := tested[-1].tested):
        record = tested[-1].record
        sentences.append(
            f"Network {record.name} was retrained on {record.data.name} for"
            f" {tested[-1].curve[-1].epoch:g} epochs with the recipe {record.recipe}, and reached a"
            f" test {found.objective.title} of {found.objective.show(found.score, 2)}."
            f" {counted(len(tested), 'model')} had been tested by then."
        )
    libraries = ("denser", "keras")
    versions = [f"{name} {v}" for name, v in description.versions.items() if name in libraries]
    return " ".join([*sentences, f"Software: {', '.join(versions)}."])


def describe_strategy(settings: Settings) -> str:
    """Its name for a paper, with its own settings and the user's operators."""
    known = STRATEGIES.get(settings.strategy)
    values = {"population": settings.population} | settings.own
    values |= {f"the operator {name} at": chance for name, chance in settings.operators.items()}
    listed = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in values.items())
    return f"{known.title if known else f'the strategy {settings.strategy}'} ({listed})"
