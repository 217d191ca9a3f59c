"""Someone else's names are shown as text on one line, whatever characters they have."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from asking import settled
from denser.widgets import Lab, RunComparison
from samples import DATA, TEXT

from denser import Contest, Run, compare, export
from denser.grammar import SHIPPED_FOLDER
from denser.wording import printable

LATIN_1 = "jos\udce9"  # how Python reads the bytes of a Latin-1 "josé" in a file's name
FORGED = "x\n   1  forged"

any_file_name = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux allows these names.")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (LATIN_1, r"jos\xe9"),
        ("a\nb\rc\td", r"a\nb\rc\td"),
        ("\x1b[1A\x85\u2028\u202e\ud800", r"\x1b[1A\x85\u2028\u202e\ud800"),
        ("José 李 می\u200cرود C:\\new", "José 李 می\u200cرود C:\\new"),
    ],
)
def test_only_what_cannot_be_shown_is_escaped(name, shown):
    assert printable(name) == shown == printable(shown)


@any_file_name
def test_each_hand_in_has_exactly_one_row_in_the_ranking(denser, tmp_path):
    (folder := tmp_path / "class").mkdir()
    contest = Contest(evaluations=5, seeds=2)
    entry = json.loads(contest.enter(folder / f"{LATIN_1}.entry").read_text())
    (folder / f"{FORGED}.entry").write_text(json.dumps(entry))
    (folder / "eve.entry").write_text(json.dumps(entry | {"strategy": FORGED + " " * 5000 + "!"}))
    (folder / f"{LATIN_1}.txt").write_text("I could not finish.")

    table = contest.ranking(folder).set_index("entry")
    assert {r"jos\xe9.entry", r"jos\xe9.txt", r"x\n   1  forged.entry"} < set(table.index)
    assert table.strategy["eve.entry"].startswith(r"x\n   1  forged")
    lines = denser("contest class --evaluations 5 --seeds 2").out.splitlines()
    assert len(lines) == 1 + 4 + 2 and max(map(len, lines)) < 400
    assert len(denser("contest class --evaluations 5 --seeds 2 --json").json) == 4 + 2


@any_file_name
def test_a_run_can_be_made_from_latin_1_files_in_a_latin_1_folder(tmp_path, monkeypatch, workers):
    monkeypatch.chdir(tmp_path)
    (tmp_path / f"{LATIN_1}.grammar").write_text(TEXT, "utf-8")
    run = Run(LATIN_1, f"{LATIN_1}.grammar", DATA, workers=workers, epochs=1)
    run.step()
    assert r"jos\xe9.grammar" in export(run, "report.html").read_text("utf-8")
    assert rb"jos\xe9" in settled(Lab(run)).encode()

    shutil.copy(SHIPPED_FOLDER / "mnist1d.landscape", f"{LATIN_1}.landscape")
    (run := Run("looked-up", evaluator=f"{LATIN_1}.landscape")).step()
    assert run.description.data.name == r"jos\xe9"


def test_an_error_message_cannot_steer_the_terminal(denser):
    assert r"\x1b[2J" in denser("show", "no\x1b[2Jrun").err


@any_file_name
def test_hand_ins_cannot_crash_a_comparison_or_forge_a_line(denser, tmp_path):
    for seed, name in enumerate((LATIN_1, FORGED, "eve")):
        (run := Run(tmp_path / f"run-{seed}", evaluator="mnist1d", seed=seed)).step()
        shutil.copytree(run.path, tmp_path / "class" / name)
        (tmp_path / "class" / f"{name}.txt").write_text("I could not finish.")
    with closing(sqlite3.connect("class/eve/run.sqlite")) as database, database:
        forge = "UPDATE run SET description = replace(description, ?, ?)"
        database.execute(forge, ['"mnist1d"', json.dumps(FORGED)])

    comparison = compare("class")
    assert set(comparison.table().run) == {r"jos\xe9", r"x\n   1  forged", "eve"}
    assert rb"jos\xe9" in export(comparison, "all.csv").read_bytes()
    assert rb"jos\xe9" in settled(RunComparison("class")).encode()
    for command in ("compare class", "show class/eve"):
        printed = denser(command).out
        assert r"x\n   1  forged" in printed and FORGED not in printed
    branch = Run.open(f"class/{LATIN_1}").branch("branch")
    assert branch.description.branched_from.run == r"jos\xe9"
