"""Networks whose genes hold their weights: on control tasks, on tables, and with own evaluators."""

import io
import math
import runpy
from random import Random

import gymnasium
import numpy as np
import pytest
from asking import ask, settled
from denser.widgets import Lab
from gymnasium import spaces
from PIL import Image

import denser
from denser import Data, DenserError, Grammar, GrammarError, Network, Run
from denser.evaluation.control import SEARCH_EPISODES, TEST_EPISODES
from denser.figures.network import draw_network
from denser.figures.replay import replay
from denser.genotype import random_genotype, vary
from denser.search import STRATEGIES

CARTPOLE = "gym:CartPole-v1"
NEURONS = """
<network> ::= <neuron>{1,5} <output>
<neuron> ::= layer:neuron <act> [w,float,2,-1,1] [b,float,1,-1,1] [out,float,2,-1,1]
<act> ::= act:tanh | act:relu | act:sigmoid
<output> ::= layer:fc
"""
TWO = "layer:neuron w:1,-2 b:0.5 out:3,-1 layer:neuron act:relu w:0.5,1 out:-2,0 layer:fc"


class Echo(gymnasium.Env):
    """A quick task of five steps. The reward is higher if the action follows the observation."""

    observation_space = spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, actions=None, seeds=None):
        self.action_space, self.seeds = actions or spaces.Discrete(2, start=3), seeds

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        Echo.seeds_seen.append(seed)
        return self.observe(), {}

    def observe(self):
        self.state = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.state

    def step(self, action):
        assert self.action_space.contains(np.asarray(action, self.action_space.dtype)[()])
        reward = float(np.sum(action) * self.state[0])
        return self.observe(), reward, False, False, {}


@pytest.fixture
def echo(monkeypatch):
    def register(**arguments):
        spec = gymnasium.envs.registration.EnvSpec(
            "Echo-v0", f"{__name__}:Echo", max_episode_steps=5, kwargs=arguments
        )
        spec.entry_point = lambda **given: Echo(**given)
        monkeypatch.setitem(gymnasium.registry, "Echo-v0", spec)
        return "gym:Echo-v0"

    monkeypatch.setattr(Echo, "seeds_seen", [], raising=False)
    return register


@pytest.fixture
def table():
    x = np.random.default_rng(0).normal(size=(200, 2))
    return Data.from_arrays(1000 + 50 * x, (x[:, 0] > x[:, 1]).astype(int))


def history(run):
    return [(one.phenotype, one.scores) for one in run.individuals]


# The network


def test_a_network_computes_what_its_weights_say():
    network = Network(TWO, (2,), 2)
    first, second = math.tanh(1 * 2 - 2 * 1 + 0.5), max(0.5 * 2 + 1 * 1, 0)
    assert network.compute([2, 1]) == pytest.approx([3 * first - 2 * second, -first])
    assert network.compute([[2, 1]] * 3).shape == (3, 2)
    assert network.parameters == 2 * (2 + 1 + 2)
    assert sorted(network.graph.edges) == [(-1, 0), (-1, 1), (0, 2), (1, 2)]
    with pytest.raises(DenserError, match="has 2 inputs"):
        network.compute([1, 2, 3])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("layer:neuron w:1,2,3 out:1,1 layer:fc", "w has 3 weights, but the network has 2 inputs"),
        ("layer:neuron w:1,2 out:1 layer:fc", "out has 1 weight"),
        ("layer:neuron w:1,2 out:1,1 layer:dropout rate:0.1 layer:fc", "no other layer"),
    ],
)
def test_a_network_of_neurons_says_why_it_is_invalid(text, reason):
    assert reason in Network(text, (2,), 2).fault.reason


def test_the_graph_has_a_line_for_each_weight_and_shows_its_sign():
    svg = draw_network(Network(TWO, (2,), 2))
    assert svg.count('class="edge"') == 8 and svg.count("stroke-dasharray") == 3


def test_the_mutation_moves_every_weight_within_its_range_and_nothing_else():
    grammar = Grammar.parse(NEURONS)
    parent = random_genotype(grammar, Random(0))
    [(child, change)] = vary(grammar, "perturb-weights", [parent], seed=1)
    for old, new in zip(parent.modules[0], child.modules[0], strict=True):
        before, after = (np.concatenate(unit.genes[0].values) for unit in (old, new))
        assert (before != after).all() and (abs(after) <= 1).all()
        assert old.genes[1] == new.genes[1]
    assert change.operator == "perturb-weights"
    image = Grammar.load("image")
    assert vary(image, "perturb-weights", [random_genotype(image, Random(0))]) == []


# Control tasks


def test_evolution_balances_the_pole_on_episodes_that_it_never_saw(tmp_path):
    run = Run(tmp_path, evaluator=CARTPOLE, seed=3)
    while not run.best_so_far or run.best.fitness < 500:
        run.step()
        assert run.generations < 25
    assert run.statistics.fitness()[0].best_so_far < 200 and run.test().score >= 475
    assert run.episode().total == 500 and len({one.layers for one in run.individuals}) > 1
    played = denser.export(run, tmp_path.parent / "controller.py")
    assert runpy.run_path(played)["play"](seed=4) == run.episode(number=4).total


def test_only_the_test_plays_the_test_episodes(tmp_path, echo):
    run = Run(tmp_path, evaluator=echo())
    run.evolve(2, progress=False)
    assert set(Echo.seeds_seen) == set(SEARCH_EPISODES)
    Echo.seeds_seen.clear()
    assert run.test() == run.test() and Echo.seeds_seen == list(TEST_EPISODES)
    assert not set(TEST_EPISODES) & set(SEARCH_EPISODES)


def test_hopeless_networks_stop_early_but_the_best_has_played_all_episodes(tmp_path, echo):
    run = Run(tmp_path, evaluator=echo())
    run.evolve(3, progress=False)
    stopped = [one for one in run.individuals if one.scores["episodes"] < 20]
    assert stopped and run.best.scores["episodes"] == 20
    assert all("unlikely to beat" in one.reason for one in stopped)


def test_a_run_that_was_stopped_within_a_generation_has_the_same_history(tmp_path, echo, copy_of):
    whole, cut = (Run(tmp_path / name, evaluator=echo()) for name in "ab")
    whole.evolve(3, progress=False)
    cut.evolve(evaluations=31, progress=False)
    resumed = copy_of(cut)
    resumed.evolve(3, progress=False)
    assert history(resumed) == history(whole)


@pytest.mark.parametrize(
    "actions",
    [
        spaces.Box(np.float32([0, -3]), np.float32([1, 5])),
        spaces.Box(-np.inf, np.inf, (1, 2)),
        spaces.MultiDiscrete([2, 3], start=[1, -1]),
        spaces.MultiBinary(3),
    ],
    ids=lambda space: type(space).__name__,
)
def test_every_kind_of_action_is_valid_in_its_task(tmp_path, echo, actions):
    run = Run(tmp_path, evaluator=echo(actions=actions), population=3)
    run.step()
    assert [one.status for one in run.individuals] == ["ok"] * 3


@pytest.mark.parametrize("strategy", [name for name in STRATEGIES if STRATEGIES[name].shipped])
def test_every_strategy_evolves_weights(tmp_path, echo, strategy):
    run = Run(tmp_path, evaluator=echo(), strategy=strategy, population=4)
    run.evolve(3, progress=False)
    used = {change.operator for one in run.individuals for change in one.origin.changes}
    assert all(one.status == "ok" for one in run.individuals)
    assert "perturb-weights" in used or strategy == "random"


def test_a_run_refuses_a_task_that_has_changed(tmp_path, echo):
    run = Run(tmp_path, evaluator=echo(seeds=1), population=2)
    run.step()
    echo(seeds=2)
    with pytest.raises(DenserError, match="has changed its code or its settings"):
        run.step()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evaluator": "gym:Cartpole-v1"}, "Did you mean CartPole-v1"),
        ({"evaluator": "gym:this:Task-v0"}, "Gymnasium has no task"),
        ({"evaluator": "CartPole-v1"}, 'write "gym:CartPole-v1"'),
        ({"evaluator": CARTPOLE, "grammar": "table"}, "has no layer:neuron"),
        ({"evaluator": CARTPOLE, "epochs": 3}, "trains nothing"),
        ({"evaluator": CARTPOLE, "data": "mnist1d"}, "needs no data"),
        ({"evaluator": "weights", "data": "mnist1d"}, "only for a table"),
    ],
)
def test_a_mistake_is_named(tmp_path, capsys, arguments, message):
    with pytest.raises(DenserError, match=message):
        Run(tmp_path, **arguments)
    assert "Zen of Python" not in capsys.readouterr().out  # No module is imported by its name.


def test_a_grammar_for_other_inputs_is_told_what_to_write(tmp_path):
    with pytest.raises(GrammarError, match=r"network has 4 inputs. Write \[w,float,4,-5,5\]"):
        Run(tmp_path, Grammar.parse(NEURONS), evaluator=CARTPOLE)


def test_a_run_of_a_task_can_be_replayed_exported_and_repeated(tmp_path):
    run = Run(tmp_path / "run", evaluator=CARTPOLE, population=3)
    run.step(), run.test()
    packed = Run.open(denser.export(run, tmp_path / "run.zip"))
    animation = replay(packed, 0, number=2)
    assert Image.open(io.BytesIO(animation.gif)).n_frames == len(animation.episode.rewards)
    report = denser.export(packed, tmp_path / "report.html").read_text()
    assert "the task CartPole-v1" in report and "validation return" not in report
    again = denser.Config.load(denser.export(run, tmp_path / "run.toml")).run(tmp_path / "again")
    again.step()
    assert history(again) == history(run)


def test_the_lab_has_a_task_tab_and_replays_a_child_beside_its_parent(tmp_path, echo, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = Lab(evaluator=echo(), population=4)
    for _ in range(2):
        ask(lab, "controls.step"), settled(lab)
    child = lab.run.population()[-1]
    ask(lab, "controls.select", child.id)
    assert f"Parent <b>#{child.parents[0]}</b>" in settled(lab)
    assert "Generation 0’s best <b>" in ask(lab, "controls.set_rival", "first")
    assert not lab.has("bench") and "gets 2 inputs" in ask(lab, "controls.open_tab", "data")
    for tab in "editor", "explore", "inspect", "operators":
        assert 'role="alert"' not in ask(lab, "controls.open_tab", tab) + settled(lab), tab


# Tables, and own evaluators


def test_evolved_weights_classify_a_table_by_its_training_data(tmp_path, table):
    run = Run(tmp_path, data=table, evaluator="weights")
    run.evolve(5, progress=False)
    mean, spread = table.train.x.mean(axis=0), table.train.x.std(axis=0)
    for split, score in (table.train, run.best.fitness), (table.test, run.test().score):
        answers = run.best.network.compute((split.x - mean) / spread).argmax(axis=1)
        assert score == (answers == split.y).mean() > 0.85


def test_a_grammar_with_weights_is_not_trained_and_reopens(tmp_path, table):
    for _ in range(2):
        run = Run(tmp_path, Grammar.parse(NEURONS), table, population=3)
        run.step()
    assert run.description.evaluator.uses_weights and run.generations == 2


def test_evolved_weights_predict_a_number_in_its_own_units(tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 1))
    run = Run(tmp_path, data=Data.from_arrays(x, 5000 + 100 * x[:, 0]), evaluator="weights")
    run.evolve(10, progress=False)
    assert run.objective.name == "rmse" and run.test().score < 100


def test_an_own_evaluator_can_use_the_weights(tmp_path):
    def first_output(network, seed):
        return network.compute([1, -1])[0]

    denser.register_evaluator("first-output", first_output, input_shape=(2,), outputs=2)
    run = Run(tmp_path, Grammar.parse(NEURONS), evaluator="first-output")
    run.evolve(6, progress=False)
    assert run.best.fitness > run.statistics.fitness()[0].best_so_far
