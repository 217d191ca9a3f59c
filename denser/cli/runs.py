"""`denser run`, `denser show` and `denser compare`."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from denser import exports, studies
from denser.cli import options
from denser.cli.options import AsJson, Folder, announced, minutes_left
from denser.cli.output import print_json, print_line, print_table
from denser.data import Options
from denser.errors import DenserError, limit
from denser.exports.training_notes import training_notes
from denser.fast_denser.inference import inferred_parts
from denser.runs import Config, Run
from denser.search import STRATEGIES
from denser.wording import compact, counted, printable

NOT_REPEATABLE = "The training budget is in seconds, so this run is not exactly repeatable."


@options.reads_data
def run(
    folder: Folder,
    grammar: Annotated[
        str | None, typer.Option(help="A grammar's file, or the name of a shipped grammar.")
    ] = None,
    data: options.DataName = None,
    reading: Options = options.GUESSED,
    evaluator: Annotated[
        str | None,
        typer.Option(help="Instead of training: a landscape, gym:TASK, or weights (with --data)."),
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(help=f"The search strategy: {', '.join(STRATEGIES)}.")
    ] = None,
    objectives: Annotated[
        str | None,
        typer.Option(help="Objectives to trade off, such as accuracy,parameters,latency."),
    ] = None,
    population: Annotated[
        int | None, typer.Option(help="How many networks a generation has.")
    ] = None,
    generations: Annotated[
        int | None, typer.Option(help="How many generations the run should have in all.")
    ] = None,
    evaluations: Annotated[
        int | None, typer.Option(help="How many distinct networks to evaluate in all.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="For how many epochs a network trains, at most.")
    ] = None,
    examples: Annotated[
        int | None, typer.Option(help="How many training examples the search uses.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validation folds, or 1 for none. Small data gets 5.")
    ] = None,
    racing: Annotated[
        int | None, typer.Option(help="With N, train all networks briefly, and the best 1/N fully.")
    ] = None,
    inherit: Annotated[
        bool, typer.Option("--inherit", help="Let each child start from its parents' weights.")
    ] = False,
    fitness: Annotated[
        str | None, typer.Option(help="The score to optimise, such as accuracy, f1 or rmse.")
    ] = None,
    max_parameters: Annotated[
        int | None, typer.Option(help="The most parameters that a network may have.")
    ] = None,
    max_flops: Annotated[
        int | None, typer.Option(help="The most FLOPs that a prediction may need.")
    ] = None,
    initial: Annotated[
        list[str] | None,
        typer.Option(help="The file of an initial network. Repeat it for several."),
    ] = None,
    minutes: options.Minutes = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same run.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Make this many runs, in DIR/seed-N.")
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            "--config", "--preset", help="A TOML, JSON or YAML file, or the preset paper."
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = None,
    as_json: AsJson = False,
) -> None:
    """Evolve networks. Repeat the command to resume the run."""
    (
        limit("--generations", generations),
        limit("--evaluations", evaluations),
        limit("--minutes", minutes),
    )
    file = Config.load(config) if config else Config()
    for note in file.notes:
        print(note, file=sys.stderr)
    if not (generations or evaluations):
        generations, evaluations = file.generations, file.evaluations
    minutes = minutes or file.arguments.minutes
    file = replace(file, options=file.options.adding(reading.given))
    loaded = file.data_for(folder / f"seed-{seed or 0}" if seeds else folder, data)
    if loaded:
        announced(loaded)
    given = {
        "evaluator": evaluator,
        "strategy": strategy,
        "objectives": objectives,
        "population": population,
        "epochs": epochs,
        "examples": examples,
        "racing": racing,
        "inherit": inherit or None,
        "folds": folds,
        "fitness": fitness,
        "max_parameters": max_parameters,
        "max_flops": max_flops,
        "initial": initial or None,
        "seed": seed,
        "workers": scheduler or workers,
        "device": device,
        "minutes": minutes and minutes / (seeds or 1),
    }
    given = {name: value for name, value in given.items() if value is not None}

    for n in range(seeds or 1):
        own = {"seed": (seed or 0) + n} if seeds else {}
        path = folder / f"seed-{own['seed']}" if seeds else folder
        opened = file.run(path, grammar, loaded, **given | own)
        if opened.settings.seconds and not opened.individuals:
            print(NOT_REPEATABLE, file=sys.stderr)
        left = minutes_left(minutes, reserve=2)
        try:
            own_bar = not seeds or opened.description.evaluator.trains
            left = left and left / ((seeds or 1) - n)
            opened.evolve(generations, evaluations=evaluations, minutes=left, progress=own_bar)
        except KeyboardInterrupt:
            print("Stopped. Finished networks are kept; the same command resumes.", file=sys.stderr)
            raise
    compare([folder], None, as_json) if seeds else show(folder, as_json)


def show(folder: Folder, as_json: AsJson = False) -> None:
    """Summarise a run."""
    run = Run.open(folder)
    best, settings, description = run.best_so_far, run.settings, run.description
    if run.data_trouble:
        print(run.data_trouble, file=sys.stderr)
    if as_json:
        print_json(
            {
                "grammar": run.grammar.name,
                "data": description.data.model_dump(),
                "settings": settings.model_dump(),
                "repeatable": not (settings.seconds or description.timing_remark),
                "generations": run.generations,
                "best": best.id if best else None,
                "front": [one.id for one in run.front],
                "result": run.result.summary() if run.result else None,
                "individuals": [individual.summary() for individual in run.individuals],
            }
        )
        return

    print_line(f"{folder}: the grammar {run.grammar.name} on {description.subject}")
    if description.imported_from:
        print_line(f"Imported from {description.imported_from}. {inferred_parts(run.grammar)}")
    else:
        print_line(
            f"Strategy {settings.strategy}, population {settings.population}, seed {settings.seed}."
        )
        verb = "trains for" if description.evaluator.trains else "is"
        print_line(f"Each network {verb} {description.budget}.")
        for note in training_notes(run):
            print_line(note)
        if settings.seconds:
            print(NOT_REPEATABLE)
        elif description.timing_remark:
            print(description.timing_remark)
    print_line(state_of(run))
    for one in run.individuals if description.imported_from else ():
        if one.reason:
            print_line(f"#{one.id}: {one.reason}")
    if best:
        print_leaders(run)
    for retraining in run.retrainings:
        print_line(str(retraining).strip("<>"))
    for test in run.tests:
        report, data = test.report, run.retraining(test.members[0]).record.data
        copies = f", over {test.copies} augmented copies" if test.copies > 1 else ""
        score = f"{report.objective.title} {report.objective.show(report.score)}"
        print_line(f"Test of {test.name} on {data.name}: {score}{copies} ({report.uncertainty})")
        if report.baselines:
            print(f"  {report.comparison}")
    for lookup in run.lookups:
        print_line(f"Test of {str(lookup).strip('<>')}".replace(": test", ":"))
    if run.result:
        print_line(str(run.result).strip("<>"))


def state_of(run: Run) -> str:
    """How far the run has come, and what became of its networks."""
    if not run.individuals:
        return "Generation 0 has not begun."
    outcomes = Counter(
        one.status if one.evaluation.repeats is None else "cached" for one in run.individuals
    )
    words = {"ok": "evaluated", "pending": "not yet evaluated"}
    tally = ", ".join(f"{n:,} {words.get(status, status)}" for status, n in outcomes.most_common())
    state = "finished" if run.generations > run.latest_generation else "not finished"
    networks = counted(len(run.individuals), "network")
    return f"Generation {run.latest_generation} is {state}. The run has {networks}: {tally}."


def print_leaders(run: Run) -> None:
    """Print the fittest networks, or the Pareto front if there are several objectives."""
    several = run.description.has_several_objectives
    scores = [one for one in run.description.trade_off if not one.is_size]
    rows: list[tuple] = [
        ("network", "generation", *(o.title for o in scores), "layers", "parameters", "FLOPs")
    ]
    for one in run.front if several else run.fittest(5):
        sizes = one.layers, compact(one.parameters), compact(one.flops)
        values = (objective.show(one.value(objective)) for objective in scores)
        rows.append((f"#{one.id}", one.generation, *values, *sizes))
    print("\nThe Pareto front:" if several else "\nThe fittest networks:")
    print_table(rows, ">" * len(rows[0]))
    print(f"\nThe best is network #{run.best.id}:")
    phenotype = printable(run.best.phenotype)
    if run.best.network.has_weights:  # It is not trained, so its learning unit means nothing.
        phenotype = phenotype.partition(" learning:")[0]
    print(phenotype.replace(" layer:", "\nlayer:").replace(" learning:", "\nlearning:"))


def compare(
    folders: Annotated[list[Path], typer.Argument(help="Runs, packed runs, or folders of them.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a picture, .csv or .tex file.")
    ] = None,
    as_json: AsJson = False,
    means: Annotated[
        bool, typer.Option("--means", help="Give the .csv a row for each group, not for each run.")
    ] = False,
) -> None:
    """Compare runs. Runs that differ only in their seed form one group."""
    if means and not output:
        raise DenserError("--means goes with --output, as in: --means --output means.csv")
    comparison = studies.compare(*folders)
    rows = [comparison.row(*entry) for entry in comparison.runs.items()]
    if output:
        exports.export(comparison, output, means=means)
    if as_json:
        found: dict[str, Any] = {"runs": rows, "differences": comparison.differences()}
        contrasts = [
            contrast._asdict()
            for measure in comparison.measures
            for contrast in comparison.contrasts(measure)
        ]
        print_json(found | {"contrasts": contrasts, "warnings": comparison.warnings})
        return
    for row, one in zip(rows, comparison.runs.values(), strict=True):
        row |= {name: one.objective.show(row[name]) for name in ("best", "test")}
        if "hypervolume" in row:
            row["hypervolume"] = comparison.measures["hypervolume"].objective.show(
                row["hypervolume"], 2
            )
        row["parameters"] = compact(row["parameters"] or 0)
    print(f"{comparison}\n")
    print_table(
        [list(rows[0]), *(list(row.values()) for row in rows)], "<<><>>>>><<>>"[: len(rows[0])]
    )
