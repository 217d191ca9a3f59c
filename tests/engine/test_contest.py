import json
from pathlib import Path

import numpy as np
import pytest
from asking import ask, settled
from denser.widgets import ContestRanking

from denser import Contest, DenserError, register_strategy, repeat

CONTEST = Contest("mnist1d", evaluations=30, seeds=6)


def test_entries_are_ranked_without_their_code_and_by_the_contests_own_scores(tmp_path, forget):
    (folder := tmp_path / "class").mkdir()
    register_strategy("idle", lambda search: [search.random() for _ in range(5)])
    CONTEST.enter(folder / "ana.entry", strategy="aging")
    CONTEST.enter(folder / "ben.entry", strategy="idle", max_parameters=60)
    Contest("mnist1d", 60, 7).enter(folder / "greedy.entry", strategy="aging")
    Contest("mnist1d", 30, 2).enter(folder / "lazy.entry")
    entry = json.loads((folder / "ana.entry").read_text())
    (folder / "forged.entry").write_text(json.dumps(entry | {"networks": ["layer:fc"]}))
    (folder / "copy.entry").write_text(json.dumps(entry))
    (folder / "lucky.entry").write_text(json.dumps(entry | {"tried": [entry["tried"][0]] * 6}))
    (folder / "notes.txt").write_text("I could not finish.")
    forget()

    table = CONTEST.ranking(folder).set_index("entry")
    runs = repeat(tmp_path / "own", 6, evaluations=30, evaluator="mnist1d", strategy="aging")
    ana = table.loc["ana.entry"]
    assert ana.test == pytest.approx(np.mean([run.test().score for run in runs]))
    assert ana.low < ana.test == table.test["greedy.entry"] < ana.high
    assert (table["rank"]["ben.entry"], table.verdict["ben.entry"]) == (7, "behind the first")
    assert table.remark["copy.entry"].startswith("the same searches as ana.entry and greedy.entry")
    assert table.remark["ana.entry"].startswith("the same searches as copy.entry and greedy.entry")
    assert table.remark["greedy.entry"].endswith("it tried 60 networks, but only 30 count")
    assert "tried" not in table.remark["ana.entry"]
    assert table.remark["lucky.entry"] == "its seeds repeat one search"
    refused = table[table["rank"].isna()].verdict
    assert refused.index.tolist() == ["forged.entry", "lazy.entry", "notes.txt"]
    assert "2 seeds" in refused["lazy.entry"] and {"(ga)", "(random)"} < set(table.index)


def test_copies_are_found_across_folders_even_if_they_are_reordered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("monday", "friday"):
        Path(folder).mkdir()
    entry = json.loads(CONTEST.enter("monday/my.entry", strategy="aging").read_text())
    reordered = [places[::-1] for places in entry["tried"][::-1]]
    disguise = {"strategy": "new", "networks": [*entry["networks"], "unused"], "tried": reordered}
    Path("friday/my.entry").write_text(json.dumps(entry | disguise))
    CONTEST.enter("friday/plain.entry")

    remarks = CONTEST.ranking("monday", ["friday", "monday/my.entry"]).set_index("entry").remark
    assert len(remarks) == 5
    assert "as friday/my.entry, perhaps only" in remarks["monday/my.entry"]
    assert "as monday/my.entry, perhaps only" in remarks["friday/my.entry"]
    assert "the same searches as (ga)" in remarks["plain.entry"]


def test_the_widget_shows_percentages_finds_late_entries_and_exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    CONTEST.enter("class/ana.entry", strategy="aging")
    view = ContestRanking(CONTEST, "class")
    assert f"{view.table.test[0]:.1%}" in settled(view)

    Path("class/=late.txt").write_text("I could not finish.")
    ask(view, "ranking.reload")
    page = settled(view)
    assert "It is not an entry" in page and page.count("dn-interval") == 3
    ask(view, "ranking.save")
    settled(view)
    lines = view.exported.read_text().splitlines()
    assert lines[1].startswith("1,") and lines[4].startswith(",'=late.txt,")


@pytest.mark.parametrize("name", ["grammar", "initial", "seed"])
def test_all_have_the_same_start(tmp_path, name):
    with pytest.raises(DenserError, match=f"the same {name}"):
        CONTEST.enter(tmp_path / "a.entry", **{name: 1})
