"""`denser check` and `denser describe`: looking at a grammar or a network without training."""

import re
from pathlib import Path
from typing import Annotated

import typer

from denser.cli.output import AsJson, DataName, print_json, print_table
from denser.data import DEFAULT_DATA, Data
from denser.errors import DenserError
from denser.grammar import Grammar, GrammarError, read_text
from denser.network import Limits, Network, Phenotype
from denser.search import Space, survey
from denser.wording import dimensions


def check(
    grammar: Annotated[str, typer.Argument(help="A file, or small-cnn or denser.")],
    data: DataName = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Report a grammar's faults, and survey its networks."""
    found, info = None, Data.load(data or DEFAULT_DATA).info
    try:
        loaded = Grammar.load(grammar)
        diagnostics = loaded.notes(len(info.classes))
        found = survey(Space(loaded, info.shape, len(info.classes)))
    except GrammarError as error:
        diagnostics = error.diagnostics

    if as_json:
        fields = ("severity", "line", "column", "message")
        print_json(
            {
                "diagnostics": [{name: getattr(d, name) for name in fields} for d in diagnostics],
                "valid_share": found.valid_share if found else None,
                "blames": [blame._asdict() for blame in found.blames] if found else [],
            }
        )
    else:
        for diagnostic in diagnostics:
            print(diagnostic.format(grammar))
        if found:
            print(f"{grammar} has no errors. On {info}:\n{found}")
    if not found:
        raise typer.Exit(1)
    if not found.valid:
        raise DenserError(f"None of the sampled networks can be trained. {found.blames[0].example}")


def describe(
    file: Annotated[Path, typer.Argument(help="A phenotype: layer:conv num-filters:32 ...")],
    shape: Annotated[str, typer.Option("--input", help="The input's shape, such as 32x32x3.")],
    as_json: AsJson = False,
) -> None:
    """Print the layer table of a phenotype."""
    text, input_shape = read_text(file), read_shape(shape)
    try:
        phenotype = Phenotype.parse(text)
    except DenserError as error:
        raise DenserError(f"{file}:{error}") from None
    network = Network(phenotype, input_shape)
    if network.fault:
        raise DenserError(f"{file}: The network is invalid. {network.fault.reason}")
    too_large = Limits().check(network)

    if as_json:
        layers = [network.graph.nodes[layer.index] for layer in network.layers]
        totals = {"trainable_parameters": network.parameters, "flops": network.flops}
        print_json(totals | {"layers": layers, "too_large": too_large and too_large.reason})
        return
    rows: list[tuple] = [("", "layer", "", "output", "parameters", "FLOPs")]
    for layer in network.layers:
        title, detail = layer.label
        detail += " · merge" if layer.properties.get("merge-input") else ""
        costs = f"{layer.cost.parameters:,}", f"{layer.cost.flops:,}"
        rows.append((layer.index + 1, title, detail, dimensions(layer.shape or ()), *costs))
    rows.append(("", "total", "", "", f"{network.parameters:,}", f"{network.flops:,}"))
    print_table(rows, "><<>>>")
    if too_large:
        print(too_large.reason)


def read_shape(text: str) -> tuple[int, ...]:
    sizes = re.split(r"\s*[xX×,]\s*", text.strip("() "))
    if len(sizes) > 3 or not all(re.fullmatch(r"[1-9][0-9]{0,8}", size) for size in sizes):
        raise DenserError(f"--input cannot be {text}. Write height x width x channels: 32x32x3.")
    return (*map(int, sizes), 1) if len(sizes) == 2 else tuple(map(int, sizes))
