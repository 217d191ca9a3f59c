import pytest
from samples import DATA, GRAMMAR, small_run

from denser import Run, Settings
from denser.search import budget


def test_a_network_above_the_budget_does_the_same_work_and_says_why(tmp_path, workers):
    run = small_run(tmp_path, workers, budget_flops=2000)
    run.step()
    epochs = {task.phenotype: task.epochs for task in workers.tasks}
    assert {one.flops > 2000 for one in run.individuals} == {True, False}
    for one in run.individuals:
        assert epochs[one.phenotype] == pytest.approx(2 * min(2000 / one.flops, 1))
        assert ("Above 2k FLOPs" in one.reason) == (one.flops > 2000)


def test_explicit_epochs_hold_for_all_networks_alike(tmp_path):
    settings = Run(tmp_path, GRAMMAR, DATA, epochs=3).settings
    assert (settings.epochs, settings.examples, settings.budget_flops) == (3, len(DATA.train), 0)


def test_a_longer_search_trains_each_network_for_longer():
    short, long = (budget.fill(Settings(), 55_000, lambda share: 5 * 10**6, t) for t in (0, 600))
    assert short.examples * short.epochs == 12_000 < long.examples * long.epochs


def filled(core_minutes, flops):
    return budget.fill(Settings(), 54_000, lambda share: flops, core_minutes)


def test_a_long_search_does_not_shorten_networks_that_its_time_affords():
    assert budget.share_of_epochs(filled(0, 7_000_000), 20_000_000) < 0.5
    assert budget.share_of_epochs(filled(10, 7_000_000), 20_000_000) == 1
    assert budget.share_of_epochs(filled(10, 7_000_000), 80_000_000) < 0.5


def test_an_hour_buys_more_epochs_unless_the_networks_are_too_large_for_that():
    assert [filled(minutes, 7_000_000).epochs for minutes in (10, 60)] == [1, 2]
    assert [filled(minutes, 500_000_000).epochs for minutes in (10, 60)] == [1, 1]


def test_a_long_search_is_announced_with_an_estimate(tmp_path, workers, capsys):
    run = small_run(tmp_path, workers, epochs=10**6)
    assert run.estimate(3) == pytest.approx(3 * 6 / 2 * 1e-4 * 10**6 * 160, rel=0.01)
    run.evolve(30)
    assert "30 generations should take about" in capsys.readouterr().err
