import pytest
from samples import DATA

from denser import Grammar, Network, Space, survey
from denser.evaluation.estimate import Estimate
from denser.search import timing
from denser.search.timing import Speed, Work
from denser.training import Request


def test_a_budgets_rule_of_thumb_agrees_with_the_model_on_convolutional_networks():
    for sample in survey(Space(Grammar.load("image"), (32, 32, 3), 10), 10).valid:
        seconds = Work(Speed.of(sample.network), 12_000).seconds()
        assert timing.flops_in(seconds, 12_000) == pytest.approx(sample.network.flops, rel=0.6)


def test_values_and_small_batches_cost_time_without_any_more_flops():
    def network(layers, batch_size=64):
        return Network(f"{layers} layer:fc learning:adam batch_size:{batch_size}", (16, 16, 3), 10)

    plain = network("layer:fc num-units:64")
    others = [
        network("layer:dropout rate:0.1 layer:fc num-units:64"),
        network("layer:fc num-units:64", 8),
    ]
    for other in others:
        assert other.flops == plain.flops
        assert Speed.of(other).per_example > 1.1 * Speed.of(plain).per_example


def test_a_time_that_does_not_cover_the_set_up_buys_nothing():
    assert timing.flops_in(0.01, 100) == 0


def estimate(*epochs, **more):
    requests = [Request("layer:fc", 0, length, **more) for length in epochs]
    return Estimate(requests, DATA.info)


def test_finished_trainings_set_the_pace_of_others_up_to_their_clock():
    slowness = estimate(1, 5).slowness(3 * estimate(1, 5).seconds())
    assert estimate(100).seconds(1, slowness) == pytest.approx(3 * estimate(100).seconds())
    assert estimate(10**6, seconds=2).seconds(1, slowness) == 2


def test_side_by_side_takes_at_least_as_long_as_the_longest():
    assert estimate(1, 1, 1, 1).seconds(2) == pytest.approx(2 * estimate(1).seconds())
    assert estimate(9000, 1).seconds(4) == estimate(9000).seconds()
    assert estimate(1).seconds(4, busy=[50]) == 50
