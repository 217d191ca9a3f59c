import math
import shutil
import subprocess
import sys
import zipfile

import own_code
import pandas as pd
import pytest
from fakes import FakeWorkers
from samples import DATA, history, small_run

import denser
from denser import DenserError, Landscape, NoScore, Run, register_evaluator
from denser.search import STRATEGIES

WITHOUT_TRAINING = """
import sys, denser, psutil
denser.register_evaluator("judge", lambda network, seed: -network.flops, input_shape=(32, 32, 3), outputs=10)
run = denser.Run(sys.argv[1], evaluator="judge")
run.evolve(evaluations=30)
print(run.evaluations, len(psutil.Process().children()), {"keras", "tensorflow"} & set(sys.modules))
"""


def register(function, **options):
    register_evaluator("judge", function, **own_code.SHAPE | options)


def test_a_function_needs_no_data_no_worker_and_no_tensorflow(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_TRAINING, tmp_path], text=True)
    assert output == "30 0 set()\n"


@pytest.mark.parametrize("strategy", list(STRATEGIES))
def test_evaluations_counts_distinct_networks_exactly(judged, landscape, strategy):
    run = judged(evaluator=landscape, strategy=strategy)
    run.evolve(evaluations=50)
    assert len({one.phenotype for one in run.individuals if one.status == "ok"}) == 50
    assert len(run.statistics.progress()) == run.evaluations == 50
    before = history(run)
    run.evolve(evaluations=50)
    assert history(run) == before


@pytest.mark.parametrize(
    "settings", [{}, {"racing": 3}, {"strategy": "es", "train_longer": 0.4}], ids=str
)
def test_counting_trainings_changes_no_history(tmp_path, settings):
    counted, whole = (small_run(tmp_path / name, FakeWorkers(3), **settings) for name in "ab")
    for evaluations in (4, 6, 15):
        counted.evolve(evaluations=evaluations)
        assert counted.evaluations == evaluations
    counted.evolve(9), whole.evolve(9)
    assert history(counted) == history(whole)


def test_lower_can_be_better_and_an_unknown_direction_is_never_guessed(judged):
    register(lambda network, seed: network.parameters, better="lower")
    (run := judged()).evolve(2)
    assert run.best.parameters == min(one.parameters for one in run.individuals)
    register(lambda network, seed: {"loss": 1.0})
    with pytest.raises(DenserError, match="Is a higher loss better"):
        judged("named", fitness="loss")
    with pytest.raises(DenserError, match="Is a higher loss better"):
        judged("unnamed").step()


def test_named_scores_are_stored_and_the_first_is_the_fitness(judged, copy_of):
    register(lambda network, seed: {"accuracy": own_code.accuracy(network), "seed": seed})
    (run := judged()).step()
    table = copy_of(run).table()
    assert table.accuracy.equals(table.fitness) and table.seed[0] == run[0].evaluation.seed


def test_a_network_without_a_score_is_a_failure_with_a_reason(judged):
    def judge(network, seed):
        if len(network.layers) == 3:
            raise NoScore("Too shallow for me.")
        return math.nan if len(network.layers) == 4 else 1.0

    register(judge)
    (run := judged(population=40)).step()
    assert {(one.status, one.reason, one.fitness) for one in run.individuals} == {
        ("invalid", "Too shallow for me.", None),
        ("diverged", "Its score is nan.", None),
        ("ok", "", 1.0),
    }


def test_a_fault_in_her_evaluator_names_her_line_and_loses_nothing(judged, copy_of):
    calls = []

    def judge(network, seed):
        calls.append(seed)
        return own_code.accuracy(network) + 0 / (len(calls) - 20)

    register(judge)
    run = judged()
    with pytest.raises(DenserError, match=r"(?s)judge failed in judge\(\), at line.*ZeroDivision"):
        run.evolve(5)
    run = copy_of(run)
    assert run.evaluations == 19
    register(own_code.accuracy)
    run.evolve(5), (whole := judged("whole")).evolve(5)
    assert history(run) == history(whole)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda network, seed: 1.0, {}, "evaluator judge has been edited.* It gave #0"),
        (
            own_code.accuracy,
            {"better": "lower"},
            "better when higher, and is now better when lower",
        ),
        (own_code.accuracy, {"outputs": 4}, "changed its input_shape or its outputs"),
    ],
)
def test_an_edited_evaluator_cannot_go_on_with_the_old_ones_scores(
    judged, function, options, message
):
    (run := judged()).step()
    register(function, **options)
    with pytest.raises(DenserError, match=message):
        run.step()


def test_a_metric_registered_again_with_the_other_direction_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(denser.training.METRICS, "mine", None)
    denser.register_metric("mine", max, maximise=True)
    (run := small_run(tmp_path / "run", FakeWorkers(), fitness="mine")).step()
    denser.register_metric("mine", max, maximise=False)
    for go_on in (run.step, lambda: Run(run.path, fitness="mine")):
        with pytest.raises(DenserError, match="mine was better when higher"):
            go_on()
    assert run.branch().best.fitness == min(one.fitness for one in run.individuals)


def test_what_belongs_to_training_is_refused(judged, tmp_path):
    with pytest.raises(DenserError, match="epochs has no effect"):
        judged(epochs=3)
    with pytest.raises(DenserError, match="needs no data"):
        Run(tmp_path / "run", data=DATA, evaluator="judge")
    (run := judged(strategy="es")).evolve(6)
    assert run.settings.train_longer == 0
    with pytest.raises(DenserError, match="has no data"):
        run.retrain()


def test_a_search_on_a_landscape_gets_validation_scores_and_a_test_looks_one_up(
    landscape, tmp_path, copy_of
):
    (run := Run(tmp_path, evaluator=landscape)).evolve(3)
    assert all(
        one.scores == {"accuracy": own_code.accuracy(one.network)} for one in run.individuals
    )
    assert run.best.shown.endswith("%") and not run.lookups
    assert run.test().score == run.test(run.best).score == run.best.fitness / 2
    [stored] = copy_of(run).lookups
    assert (stored.individual.id, stored.score) == (run.best.id, run.best.fitness / 2)


def test_other_test_scores_give_the_same_search(landscape, judged):
    table = Landscape.load(landscape).table()
    turned = table.assign(test_accuracy=1 - table.test_accuracy)
    runs = (
        judged("a", landscape),
        judged("b", Landscape(own_code.GRAMMAR, turned, **own_code.SHAPE)),
    )
    for run in runs:
        run.evolve(4)
    assert history(runs[0]) == history(runs[1])
    assert runs[0].test().score == pytest.approx(1 - runs[1].test().score)
    runs[1].branch().step()  # the landscape has no file, and comes along


def test_a_network_that_the_landscape_lacks_is_invalid_and_costs_nothing(landscape, tmp_path):
    wider = denser.Grammar.parse(own_code.GRAMMAR.text.replace("act:tanh", "act:elu"))
    (run := Run(tmp_path, wider, evaluator=landscape, strategy="random")).evolve(evaluations=10)
    lacking = [one for one in run.individuals if one.status == "invalid"]
    assert lacking and all(
        "elu" in one.phenotype and "does not hold" in one.reason for one in lacking
    )


def test_a_moved_or_changed_landscape_is_noticed(landscape, tmp_path, copy_of):
    file = shutil.copy(landscape, tmp_path / "mine.landscape")
    (run := Run(tmp_path / "run", evaluator=file)).step()
    moved, run = shutil.move(file, tmp_path / "moved.landscape"), copy_of(run)
    with pytest.raises(DenserError, match=r"Cannot read the landscape.*evaluator=\.\.\."):
        run.step()
    Run(run.path, evaluator=moved).step()
    Landscape(own_code.GRAMMAR, Landscape.load(moved).table()[:9], **own_code.SHAPE).save(file)
    with pytest.raises(DenserError, match="has changed its scores"):
        copy_of(run).step()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"net": ["layer:fc"], "validation_accuracy": [1]}, "needs the column phenotype"),
        ({"phenotype": ["layer:fc"], "validation_loss": [1]}, "Is a higher loss better"),
        ({"phenotype": ["layer:fcc"], "validation_accuracy": [1]}, "row 0 has an error"),
        ({"phenotype": ["layer:fc", "layer:fc  learning:adam"], "validation_accuracy": [1, 0]}, "twice"),
        ({"phenotype": ["layer:fc"], "validation_accuracy": ["91%"]}, "is not a number"),
    ],
)  # fmt: skip
def test_a_faulty_table_is_refused_with_the_cause(columns, message):
    with pytest.raises(DenserError, match=message):
        Landscape(own_code.GRAMMAR, pd.DataFrame(columns), **own_code.SHAPE)


def test_a_file_that_is_no_landscape_or_unpacks_hugely_is_refused(tmp_path):
    (file := tmp_path / "a.landscape").write_text("phenotype,validation_accuracy")
    with pytest.raises(DenserError, match="is not a landscape"):
        Landscape.load(file)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("scores.csv", bytes(101_000_000))
    with pytest.raises(DenserError, match="past the limit of 100 MB"):
        Landscape.load(file)
