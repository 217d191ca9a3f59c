import json

import numpy as np
import pytest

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
    assert table.remark["copy.entry"] == "the same searches as ana.entry"
    assert table.remark["lucky.entry"] == "its seeds repeat one search"
    refused = table[table["rank"].isna()].verdict
    assert refused.index.tolist() == ["forged.entry", "lazy.entry", "notes.txt"]
    assert "2 seeds" in refused["lazy.entry"] and {"(ga)", "(random)"} < set(table.index)


@pytest.mark.parametrize("name", ["grammar", "initial", "seed"])
def test_all_have_the_same_start(tmp_path, name):
    with pytest.raises(DenserError, match=f"the same {name}"):
        CONTEST.enter(tmp_path / "a.entry", **{name: 1})
