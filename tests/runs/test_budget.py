from itertools import pairwise

import pytest
from samples import DATA, GRAMMAR, small_run

from denser import Grammar, Run, Settings, Space, survey
from denser.search import budget, timing


def test_a_network_above_the_budget_does_the_same_work_and_says_why(tmp_path, workers):
    run = small_run(tmp_path, workers, budget_flops=2000)
    run.step()
    epochs = {task.phenotype: task.epochs for task in workers.tasks}
    assert {one.flops > 2000 for one in run.individuals} == {True, False}
    for one in run.individuals:
        assert epochs[one.phenotype] == pytest.approx(2 * min(2000 / one.flops, 1))
        assert ("more than 2k FLOPs" in one.reason) == (one.flops > 2000)


def test_explicit_epochs_hold_for_all_networks_alike(tmp_path):
    settings = Run(tmp_path, GRAMMAR, DATA, epochs=3).settings
    assert (settings.epochs, settings.examples, settings.budget_flops) == (3, len(DATA.train), 0)


def filled(core_minutes, flops=50e6, available=54_000, **given):
    """For a grammar whose first networks have from a tenth of `flops` to twice as many."""

    def sizes(share):
        return round(flops * (0.1 + 1.9 * share))

    def examples_in(seconds):
        return max(seconds * timing.PACE / (3 * sizes(1)), budget.EXAMPLES)

    return budget.fill(Settings.read(given), available, sizes, core_minutes, examples_in)


def shown(settings):
    return settings.examples * settings.epochs


def test_without_a_time_half_of_the_networks_train_in_full_and_none_is_refused():
    settings = filled(0)
    assert (shown(settings), settings.budget_flops, settings.max_flops) == (12_000, 52e6, None)


def test_time_goes_into_larger_networks_first_and_then_into_more_examples():
    short, long, longest = map(filled, (2, 20, 2_000))
    assert short.max_flops < long.max_flops < longest.max_flops
    assert shown(short) == shown(long) < shown(longest)


@pytest.mark.parametrize("flops", [1e4, 1e6, 1e8])
def test_a_little_more_time_never_changes_the_budget_by_much(flops):
    budgets = [filled(0.1 * 1.1**n, flops, available=10**9) for n in range(100)]
    for less, more in pairwise(budgets):
        assert 1 <= more.max_flops / less.max_flops < 1.2
        assert 1 <= shown(more) / shown(less) < 1.2
        assert more.racing == less.racing


def test_however_short_the_time_some_networks_are_allowed():
    assert filled(0.1, flops=1e9).max_flops == 290e6


def test_the_users_own_limits_stand():
    assert filled(10, max_flops=10**9).max_flops == 10**9
    assert filled(10, budget_flops=0).max_flops is None


def test_a_limit_that_follows_from_the_time_binds_the_search_and_no_retraining(tmp_path, workers):
    run = Run(tmp_path / "run", workers=workers, minutes=0.2)
    run.step()
    assert max(one.flops for one in run.individuals) <= run.settings.max_flops
    wide = "layer:conv num-filters:128 filter-shape:3 " * 2 + "layer:fc"
    assert run.retrain(wide, epochs=1).network.flops > run.settings.max_flops
    assert run.branch(epochs=1).settings.max_flops is None


@pytest.mark.parametrize(
    "shape", [(4, 4, 1), (14, 14, 1), (32, 32, 3), (20, 200, 3), (224, 224, 3)]
)
def test_the_default_grammar_fits_images_of_any_size(shape):
    space = Space(Grammar.load("image"), shape, 5)
    assert survey(space, 50).valid_share > 0.2  # on the largest, many need over 4 GB


def test_a_long_search_is_announced_with_an_estimate(tmp_path, workers, capsys):
    run = small_run(tmp_path, workers, epochs=10**6)
    assert run.estimate(3) == pytest.approx(3 * 6 / 2 * 1e-4 * 10**6 * 160, rel=0.01)
    run.evolve(30)
    assert "30 generations should take about" in capsys.readouterr().err
