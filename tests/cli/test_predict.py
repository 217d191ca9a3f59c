import io
from pathlib import Path

import pandas as pd


def test_a_test_stands_beside_its_baselines_and_new_rows_get_answers(denser):
    rows = [f"p{n // 4},{n % 7},{'ab'[n % 2]}" for n in range(120)]
    Path("visits.csv").write_text("\n".join(["who,dose,ill", *rows]), "utf-8")
    assert not denser("run run --data visits.csv --groups who --generations 1").status
    assert "Retrain first" in denser("predict run visits.csv").err
    out = denser("retrain run --test").out
    for words in ("95% confidence interval", "the most common class", "a linear model"):
        assert words in out

    Path("visits.csv").rename("moved.csv")
    Path("new.csv").write_text("note,dose\n=1+1,-3\n,4\n", "utf-8")
    table = pd.read_csv(io.StringIO(denser("predict run new.csv --probabilities").out))
    assert list(table) == ["note", "dose", "prediction", "probability of a", "probability of b"]
    assert table.note[0] == "'=1+1" and table.dose.tolist() == [-3, 4]
    assert "exists already" in denser("predict run new.csv -o new.csv").err
    assert "Wrote 2 predictions" in denser("predict run new.csv -o answers.csv").out
