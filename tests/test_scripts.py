import denser
from denser import Data
from scripts import talk_table


def test_the_talks_table_goes_from_the_search_to_an_ensemble_on_each_set(
    tmp_path, workers, monkeypatch, capsys, train_everything_on
):
    mini = Data.load()
    train_everything_on(workers)
    monkeypatch.setattr(Data, "load", lambda source, *arguments, **options: mini)
    talk_table.main(tmp_path, epochs=2, generations=1, seeds=2, copies=2)
    lines = capsys.readouterr().out.splitlines()
    assert [line.partition(":")[0] for line in lines] == list(talk_table.PUBLISHED)
    run = denser.Run.open(tmp_path)
    assert len(run.individuals) == 100 and {one.record.recipe for one in run.retrainings} == {
        "paper"
    }
