"""`denser run`, `denser show` and `denser retrain`."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from denser.cli.output import AsJson, DataName, Device, Minutes, print_json, print_table
from denser.runs import Run
from denser.runs.run import limit
from denser.training import DEFAULT_RECIPE
from denser.wording import compact, counted

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]


def minutes_left(minutes: float | None, reserve: float) -> float | None:
    """What remains of the command's time, less some seconds to finish in."""
    if limit("--minutes", minutes) is None or minutes is None:
        return None
    spent = time.time() - psutil.Process().create_time()
    return max(60 * minutes - spent - reserve, 0.001) / 60


def run(
    folder: Folder,
    grammar: Annotated[str | None, typer.Option(help="A file, or small-cnn or denser.")] = None,
    data: DataName = None,
    strategy: Annotated[str | None, typer.Option(help="ga or random.")] = None,
    population: Annotated[int | None, typer.Option(help="Networks in a generation.")] = None,
    generations: Annotated[int | None, typer.Option(help="In all, the first included.")] = None,
    epochs: Annotated[int | None, typer.Option(help="The most epochs for a network.")] = None,
    examples: Annotated[int | None, typer.Option(help="Training examples to search on.")] = None,
    minutes: Minutes = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same run.")] = None,
    workers: Annotated[int | None, typer.Option(help="Networks trained at once.")] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Evolve networks. The same command again resumes."""
    limit("--generations", generations), limit("--minutes", minutes)
    given = {
        "strategy": strategy,
        "population": population,
        "epochs": epochs,
        "examples": examples,
        "seed": seed,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    opened = Run(folder, grammar, data, workers=workers, device=device, **settings)
    try:
        opened.evolve(generations, minutes=minutes_left(minutes, reserve=2))
    except KeyboardInterrupt:
        print("Stopped. Finished networks are stored; the same command resumes.", file=sys.stderr)
        raise
    show(folder, as_json)


def show(folder: Folder, as_json: AsJson = False) -> None:
    """Summarise a run."""
    run = Run.open(folder)
    best = run.history.best
    if as_json:
        print_json(
            {
                "grammar": run.grammar.name,
                "data": run.description.data.model_dump(),
                "settings": run.settings.model_dump(),
                "generations": run.generations,
                "best": best.id if best else None,
                "individuals": [individual.summary() for individual in run.individuals],
            }
        )
        return

    settings = run.settings
    print(f"{folder}: {run.grammar.name} on {run.description.data}")
    print(
        f"{settings.strategy}, population {settings.population}, seed {settings.seed};"
        f" {counted(settings.epochs or 0, 'epoch')} on {settings.examples:,} examples"
    )
    outcomes = Counter(
        one.status if one.evaluation.repeats is None else "repeated" for one in run.individuals
    )
    tally = "".join(f", {count:,} {status}" for status, count in outcomes.most_common())
    print(f"{counted(run.generations, 'generation')}{tally}")
    if best:
        trained = [one for one in run.individuals if one.status == "ok"]
        distinct = [one for one in trained if one.evaluation.repeats is None]
        rows: list[tuple] = [("id", "generation", "fitness", "layers", "parameters", "FLOPs")]
        for one in sorted(distinct, key=run.history.rank)[:5]:
            sizes = one.layers, compact(one.parameters), compact(one.flops)
            rows.append((one.id, one.generation, f"{one.fitness:.2%}", *sizes))
        print()
        print_table(rows, ">>>>>>")
        print(f"\nThe best is {best.id}:")
        print(best.phenotype.replace(" layer:", "\nlayer:").replace(" learning:", "\nlearning:"))
    for retraining in run.retrainings:
        test = retraining.record.test
        print(
            str(retraining).strip("<>") + (f", test accuracy {test.accuracy:.2%}" if test else "")
        )


def retrain(
    folder: Folder,
    id: Annotated[int | None, typer.Argument(help="An individual; by default the best.")] = None,
    epochs: Annotated[int | None, typer.Option(help="10, unless --minutes is given.")] = None,
    minutes: Minutes = None,
    recipe: Annotated[str, typer.Option(help="modern, paper or as-evolved.")] = DEFAULT_RECIPE,
    data: DataName = None,
    device: Device = "auto",
    seed: Annotated[int, typer.Option(help="Another seed gives other starting weights.")] = 0,
    test: Annotated[bool, typer.Option("--test", help="Then measure it on the test set.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train an individual from scratch, for longer."""
    run = Run.open(folder)
    # Saving takes a moment, and a test a little more for the larger networks of a longer training.
    left = minutes_left(minutes, reserve=3 + (2 + (minutes or 0)) * test)
    trained = run.retrain(
        id, epochs=epochs, minutes=left, recipe=recipe, data=data, device=device, seed=seed
    )
    result = {
        "individual": trained.individual,
        "learning": str(trained.network.phenotype.learning),
        "epochs": trained.curve[-1].epoch,
        "device": trained.record.device,
        "validation_accuracy": trained.validation_accuracy,
        "test_accuracy": trained.test().accuracy if test else None,
        "model": str(run.bench.store.model_path(trained.id)),
    }
    if as_json:
        print_json(result)
        return
    rows = [
        (name.replace("_", " "), f"{value:.2%}" if name.endswith("accuracy") else value)
        for name, value in result.items()
        if value is not None
    ]
    print_table(rows, "<<")
