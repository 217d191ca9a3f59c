"""The `denser` command. Results go to standard output, and progress to standard error."""

import io
import sys

import typer

from denser.cli import (
    contest,
    doctor,
    files,
    grade,
    grammars,
    lab,
    landscape,
    nas_bench,
    results,
    retraining,
    runs,
)
from denser.errors import DenserError
from denser.wording import printable

app = typer.Typer(
    help="Design neural networks by evolution, guided by a grammar. To begin, run: denser lab",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(lab.lab)
for command in (
    grammars.check,
    grammars.describe,
    runs.run,
    runs.show,
    retraining.retrain,
    files.predict,
    results.mark,
    results.remove,
    runs.compare,
    landscape.landscape,
    grade.grade,
    contest.contest,
    nas_bench.nas_bench_201,
    files.export,
    doctor.doctor,
):
    app.command()(command)
app.command("import")(files.import_run)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every sign
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="denser")
    except DenserError as error:
        print(*map(printable, str(error).split("\n")), sep="\n", file=sys.stderr)
        sys.exit(1)
