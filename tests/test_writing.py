"""A file is written completely or not at all, and stays the file that its owner knew."""

import os
import stat
from contextlib import contextmanager
from unittest.mock import patch

import pandas as pd
import pytest
from denser.widgets.buffers import Buffer, Document
from samples import small_run

from denser import Contest, DenserError, Grammar, Landscape, export
from denser.cli.lab import copy_notebooks
from denser.data.new_rows import Style
from denser.exports.predictions import write_predictions
from denser.retraining.using import Predictions
from denser.writing import drafting, write_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and limits")


@contextmanager
def full_disk(room=100):
    """The system itself refuses to write past the first `room` bytes of any file."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        # A first import would leave a cut-off .pyc file, which breaks every later process.
        with patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("name", ["a.txt", "é" * 125 + ".txt"], ids=["short", "longest"])
def test_a_new_file_is_like_any_other(tmp_path, name, replace):
    write_file(tmp_path / name, "é\r\n\n", replace=replace)
    assert files_in(tmp_path) == {name: b"\xc3\xa9\r\n\n"}
    (tmp_path / "plain").write_text("")
    assert (tmp_path / name).stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("name, replace", [("old", True), ("new", True), ("new", False)])
def test_a_full_disk_changes_nothing(tmp_path, name, replace):
    write_file(tmp_path / "old", b"earlier")
    with pytest.raises(DenserError, match=f"Cannot write .*{name}: File too large"), full_disk():
        write_file(tmp_path / name, bytes(1000), replace=replace)
    assert files_in(tmp_path) == {"old": b"earlier"}


def test_predictions_can_be_saved_again_after_a_full_disk(tmp_path):
    answers = pd.Series(range(99), name="prediction")
    found = Predictions(answers, pd.DataFrame(), pd.DataFrame(index=answers.index), [], Style())
    with pytest.raises(DenserError, match="File too large"), full_disk():
        write_predictions(found, tmp_path / "answers.csv", probabilities=False)
    write_predictions(found, tmp_path / "answers.csv", probabilities=False)
    assert pd.read_csv(tmp_path / "answers.csv").prediction.tolist() == [*range(99)]


def test_an_interruption_changes_nothing(tmp_path):
    write_file(tmp_path / "old", b"earlier")
    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "old") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert files_in(tmp_path) == {"old": b"earlier"}


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(DenserError, match="exists already"), drafting(path, replace=False) as draft:
        draft.write_text("mine")
        path.write_text("theirs")
    assert files_in(tmp_path) == {"a": b"theirs"}


@posix_only
def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("earlier")
    real.chmod(0o600)
    link.symlink_to("real")
    write_file(link, "later")
    assert link.is_symlink() and real.read_text() == "later"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_read_only_file_is_refused(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("an administrator may write to any file")
    with pytest.raises(DenserError, match="read-only"):
        write_file(path, "later")
    assert files_in(tmp_path) == {"a": b"earlier"}


@posix_only
@pytest.mark.parametrize("name, reason", [("folder", "a folder"), ("pipe", "not an ordinary file"), ("loop", "not an ordinary file"), ("no/a", "No such file"), ("a" * 300, "too long")])  # fmt: skip
def test_what_cannot_be_a_file_is_refused(tmp_path, name, reason):
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(DenserError, match=reason):
        write_file(tmp_path / name, "text")
    assert len(list(tmp_path.iterdir())) == 3 and not files_in(tmp_path)


def test_a_full_disk_keeps_the_earlier_entry(tmp_path, monkeypatch):
    contest = Contest(evaluations=5, seeds=2)
    contest.enter(tmp_path / "ana.entry")
    before, entry = files_in(tmp_path), contest._search(False, {"strategy": "random"})
    monkeypatch.setattr(contest, "_search", lambda *_: entry)  # it needs room for its own runs
    with pytest.raises(DenserError, match=r"ana\.entry: File too large"), full_disk():
        contest.enter(tmp_path / "ana.entry")
    assert files_in(tmp_path) == before


def test_a_full_disk_keeps_the_earlier_landscape(tmp_path):
    landscape = Landscape.load("mnist1d")
    (tmp_path / "my.landscape").write_text("earlier")
    with pytest.raises(DenserError, match=r"my\.landscape: File too large"), full_disk():
        landscape.save(tmp_path / "my.landscape")
    assert files_in(tmp_path) == {"my.landscape": b"earlier"}


def test_a_full_disk_keeps_the_saved_grammar_and_its_edits(tmp_path):
    text = Grammar.load().text
    write_file(tmp_path / "my.grammar", text)
    buffer = Buffer(Document.of("my.grammar", tmp_path), tmp_path)
    buffer.replace(text + "# an edit")
    with pytest.raises(DenserError, match=r"my\.grammar: File too large"), full_disk():
        buffer.save("my.grammar")
    assert files_in(tmp_path) == {"my.grammar": text.encode()}
    assert buffer.text == text + "# an edit"


def test_a_full_disk_leaves_no_broken_lesson_for_the_next_start(tmp_path):
    with pytest.raises(DenserError, match="File too large"), full_disk():
        copy_notebooks(tmp_path)
    assert not files_in(tmp_path)


def test_a_full_disk_keeps_the_earlier_export_and_allows_another_try(tmp_path, workers):
    (run := small_run(tmp_path / "run", workers)).step()
    export(run, tmp_path / "old.zip")
    before = files_in(tmp_path)
    with pytest.raises(DenserError, match=r"old\.zip: File too large"), full_disk():
        export(run, tmp_path / "old.zip")
    with pytest.raises(DenserError, match=r"new\.zip: File too large"), full_disk():
        run.pack(tmp_path / "new.zip")
    assert files_in(tmp_path) == before


def test_a_draft_that_a_kill_left_goes_with_its_model(tmp_path, workers):
    store = small_run(tmp_path, workers)._history.store
    store.write_model("retraining-1.checkpoint", b"weights")
    with drafting(tmp_path / "models" / "retraining-1.checkpoint") as draft:
        draft.write_text("half")
    draft.write_text("half")
    store.drop_models("retraining-1.checkpoint")
    assert not files_in(tmp_path / "models")
