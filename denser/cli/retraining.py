"""`denser retrain`."""

from typing import Annotated, Any

import typer

from denser.cli import options
from denser.cli.options import AsJson, Folder, load_data, minutes_left
from denser.cli.output import print_json, print_table
from denser.data import Options
from denser.network import load_phenotype
from denser.retraining import Ensemble, Spread, TestReport
from denser.runs import Run
from denser.store.database import Store
from denser.training import DEFAULT_RECIPE

BASELINE_SECONDS = 5


@options.reads_data
def retrain(
    folder: Folder,
    ids: Annotated[
        list[int] | None, typer.Argument(help="Network numbers. By default, the best.")
    ] = None,
    network: Annotated[
        str | None,
        typer.Option(help="A phenotype's file, or talk for the DENSER authors' network."),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="By default, as many as suit the data.")
    ] = None,
    minutes: options.Minutes = None,
    recipe: Annotated[
        str, typer.Option(help="auto, modern, paper or as-evolved.")
    ] = DEFAULT_RECIPE,
    refit: Annotated[
        bool | None, typer.Option(help="End by training on the validation data too.")
    ] = None,
    inherit: Annotated[
        bool, typer.Option("--inherit", help="Start from the weights that the search has kept.")
    ] = False,
    data: options.DataName = None,
    reading: Options = options.GUESSED,
    seed: Annotated[int, typer.Option(help="Another seed gives other starting weights.")] = 0,
    seeds: Annotated[int, typer.Option(help="How many models to train from each network.")] = 1,
    test: Annotated[
        bool, typer.Option("--test", help="Then score the model on the test data.")
    ] = False,
    copies: Annotated[
        int, typer.Option(min=1, help="Average over this many augmented copies of each test image.")
    ] = 1,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = None,
    as_json: AsJson = False,
) -> None:
    """Train networks again, for longer. Repeat the command after an interruption."""
    if network and not Store(folder).exists():  # a phenotype needs no search, only a place
        load_phenotype(network)
        Run(folder, data=(loaded := load_data(data, reading)))
    else:
        loaded = load_data(data, reading, like=Run.open(folder).description.data)
    run = Run(Run.open(folder).path, workers=scheduler or workers, device=device)
    subjects: list[Any] = [*(ids or ()), *([network] if network else ())]
    count = max(len(subjects), 1) * seeds
    # Saving takes a moment, and a test a little more for the larger networks of a longer training.
    testing = test * (BASELINE_SECONDS + count * copies * (2 + 0.4 * (minutes or 0)))
    left = minutes_left(minutes, reserve=(3 if count == 1 else 15) + testing)
    plan: dict[str, Any] = {"epochs": epochs, "minutes": left, "recipe": recipe, "data": loaded}
    plan |= {"refit": refit, "inherit": inherit}
    if count == 1:
        ensemble = Ensemble([run.retrain(*subjects, seed=seed, **plan)])
    else:
        ensemble = run.retrain_many(subjects, seeds=seeds, seed=seed, **plan)

    first, objective = ensemble.members[0], ensemble.objective
    validation = first.record.validation if count == 1 else ensemble.validate().scores
    report = ensemble.test(copies) if test else None
    seed_spreads = spreads(ensemble, report, copies)
    result = {
        "individual": first.individual,
        "retrainings": [one.id for one in ensemble.members],
        "learning": first.network.phenotype.training,
        "epochs": first.epochs,
        "kept_epoch": first.kept_epoch,
        "device": first.record.device,
        "validation_accuracy": validation.get("accuracy"),
        "test_accuracy": report and report.accuracy,
        "validation": validation,
        "test": report and report.scores,
        "interval": report and report.interval,
        "why_no_interval": report and report.why_no_interval,
        "baselines": report and {one.kind: one.score for one in report.baselines},
        "verdict": report and report.verdict,
        "refit": first.record.refit,
        "data": first.record.data.name,
        "warning": ensemble.warning,
        "spread": {
            split: {name: spread._asdict() for name, spread in by_network.items()}
            for split, by_network in seed_spreads.items()
        },
    }
    if as_json:
        print_json(result)
        return
    whose = "ensemble's " if count > 1 else ""
    rows = [("networks", ", ".join(dict.fromkeys(one.record.name for one in ensemble.members)))]
    rows += [(name, str(result[name])) for name in ("data", "learning", "device")]
    for one in ensemble.members:  # each may have kept another epoch
        note = f" ({one.length_note})" if one.length_note else ""
        rows.append((f"{one.name} trained for", one.length + note))
        if one.record.reason:
            rows.append(("  note", one.record.reason))
    if first.record.refit:
        rows.append(("refit", "then trained again, on the validation examples too"))
    score = objective.show(validation[objective.name])
    rows.append((f"{whose}validation {objective.title}", score))
    if report:
        rows.append((f"{whose}test {objective.title}", objective.show(report.score)))
        rows.append(("  95% confidence interval", report.reach or report.uncertainty))
        rows += [(f"  baseline: {one.name}", objective.show(one.score)) for one in report.baselines]
        if report.verdict:
            rows.append(("verdict", report.verdict))
    for split, by_network in seed_spreads.items():
        for name, spread in by_network.items():
            rows.append((f"{name}, {split} over {spread.seeds} seeds", spread.show(objective)))
    rows += [("warning", one.warning) for one in ensemble.members if one.warning]
    chosen = "".join(f" --retraining {one.id}" for one in ensemble.members)
    rows.append(("to predict", f"denser predict {folder} FILE{chosen}"))
    print_table([*rows, ("to export", f"denser export {folder}{chosen} -o model.keras")], "<<")


def spreads(
    ensemble: Ensemble, report: TestReport | None, copies: int
) -> dict[str, dict[str, Spread]]:
    """For each split and network: the mean and the standard deviation over its seeds."""
    if len(ensemble.members) == 1:
        return {}
    found = {"validation": ensemble.spread()}
    if report:
        found["test"] = ensemble.spread("test", copies)
    return found
