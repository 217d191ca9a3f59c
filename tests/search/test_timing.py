import pytest

from denser.search import timing
from denser.search.timing import Work


def test_the_three_directions_of_the_model_agree():
    seconds = Work(5e6, 20_000).seconds()
    assert timing.examples_in(seconds, 5e6) == pytest.approx(20_000)
    assert timing.flops_in(seconds, 20_000) == pytest.approx(5e6)


def test_a_time_that_does_not_cover_the_set_up_buys_nothing():
    assert timing.examples_in(0.01, 5e6) == timing.flops_in(0.01, 100) == 0


def test_finished_trainings_set_the_pace_of_others_up_to_their_clock():
    small, large = Work(1e6, 10_000), Work(1e8, 10_000)
    slowness = timing.slowness_of([(small, 3 * small.seconds())])
    assert large.seconds(slowness) == pytest.approx(3 * large.seconds())
    assert large._replace(most_seconds=2).seconds(slowness) == 2


def test_side_by_side_takes_at_least_as_long_as_the_longest():
    assert timing.side_by_side([1, 1, 1, 1], 2) == 2
    assert timing.side_by_side([9, 1], 4) == 9
