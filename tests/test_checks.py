"""Each check of the lessons takes several right answers, and has a hint for plausible wrong ones."""

import re
from random import gauss
from types import SimpleNamespace

import numpy as np
import pytest
from denser.notebooks import RECORDED, checks, recorded_run
from fakes import eventually

from denser import Data, Grammar, Network, Run, repeat
from denser.genotype import Gene, Unit
from scripts import lessons

RIGHT = "✓ Right"


@pytest.fixture
def judge(capsys):
    def judge(check, *given, right=(), wrong=()):
        """`wrong` has each answer with a part of its hint."""
        for answer, expected in [*((one, RIGHT) for one in right), *wrong, (..., "three dots")]:
            check(answer, *given)
            assert expected in capsys.readouterr().out, (answer, expected)

    return judge


def test_lesson_1_also_after_play_and_stop(judge, run, workers):
    run.evolve(2, progress=False)
    workers.hold(after=2)
    run.play()
    eventually(lambda: run.evaluations > 12)
    run.stop(), run.wait()
    table, best = run.table(), min(run.population(0), key=run.rank).id
    model = (table.repeats.isna() & (table.status != "pending")).sum()
    wrong = [
        (table.repeats.isna().sum(), "pending"),
        (len(table), "all networks"),
        ("9", "number"),
    ]
    judge(checks.trainings, run, right=[model, run.evaluations], wrong=wrong)
    wrong = [((best + 1) % 6, "higher fitness"), (7, "generation 1"), (999, "There is no")]
    judge(checks.best_of_first_generation, run, right=[best, np.int64(best)], wrong=wrong)


def test_lessons_2_to_4(judge):
    judge(checks.output_size, right=[7, 7.0], wrong=[(6, "padding:valid"), (14, "two pixels")])
    grammar, pool = Grammar.load("denser"), [Gene("pool-type", 0), Gene("padding", 1)]
    units = [
        Unit(1, (Gene("features", 1), Gene("pooling", 0, v), *pool))
        for v in (((3,), (1,)), ((2,), (1,)), (3, 1))
    ]
    goal = "layer:pool-avg kernel-size:3 stride:1 padding:valid"
    judge(
        checks.decodes_to,
        grammar,
        goal,
        right=units[:1],
        wrong=zip(units[1:], ["kernel-size:2", "a comma"], strict=True),
    )
    network = Network("layer:conv num-filters:8 filter-shape:3 layer:fc", (14, 14, 1), 10)
    judge(checks.weights, network, right=[80], wrong=[(72, "bias"), (80 * 144, "wherever")])
    judge(checks.layers_changed, right=[2], wrong=[(1, "share one unit")])
    judge(
        checks.untouched_share,
        0.3,
        right=[0.7**6, 0.12, 11.8],
        wrong=[(0.7, "all six"), (0.3**6, "all six")],
    )
    judge(checks.never_parents, 3, right=[2], wrong=[(1, "the worst"), (3, "the worst")])
    run = recorded_run()
    second = run[3].genotype
    judge(checks.child_length, second, right=[len(second.modules[0])], wrong=[(99, "The cut")])
    winner, loser, _ = sorted([0, 1, 2], key=lambda id: run.rank(run[id]))
    judge(
        checks.tournament_winner, run, [0, 1, 2], right=[winner], wrong=[(loser, "highest fitness")]
    )
    ids = [one.id for one in run.statistics.ancestors(run.best) if not one.generation]
    judge(
        checks.founders,
        run,
        right=[ids, set(ids), ids[::-1]],
        wrong=[(ids[1:], "There are"), ([*ids, 40], "#40"), ([run[0]], ".id"), (3, "a list")],
    )


def draft(*edits):
    source = (lessons.NOTEBOOKS / "source" / "5-design-a-grammar.txt").read_text("utf-8")
    text = re.search(r'(?s)DRAFT = """\\\n(.*?)"""', source)[1].replace("<poling>", "<pooling>")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return SimpleNamespace(grammar=Grammar.parse(text))


SAME = " | padding:valid", ""


def test_lesson_5_judges_all_networks(judge):
    rarely = "padding:same |", "padding:same | " * 30
    wrong = [
        (draft(), "can still be invalid"),
        (draft(rarely), "can still be invalid"),
        (draft(SAME, (" | <pooling>", "")), "Keep both"),
    ]
    short = ("{1,5}", "{1,2}"), ("1,2,5]", "1,2,3]")
    judge(checks.always_valid, right=[draft(SAME), draft(*short)], wrong=wrong)

    average = (
        ("{1,5}", "{1,5} <average>"),
        ("<padding> ::=", "<average> ::= layer:global-pool-avg\n<padding> ::="),
    )
    narrow, certain = (
        [("1,4,16]", "1,4,8]"), ("16,512", "8,16")],
        [("> | <pooling>", "> <pooling>"), ("16,512", "16,32")],
    )
    wrong = [
        (draft(SAME, ("16,512", "4,8")), "57,450"),
        (draft(SAME, certain[0]), "fc, 512 neurons"),
    ]
    wrong.append(
        (draft(SAME, ("{1,5}", "{1,1}"), ("{0,1}", "{0,0}"), ("1,4,16]", "1,4,5]")), "hardly any")
    )
    judge(
        checks.small_and_varied,
        40_000,
        right=[draft(SAME, *way) for way in (average, narrow, certain)],
        wrong=wrong,
    )


def test_lesson_5_on_evidence(judge, tmp_path):
    run = Run(tmp_path / "run", evaluator="mnist1d")
    run.evolve(evaluations=150, progress=False)
    drops = [one for one in run.proposals() if one.action == "drop"]
    good = SimpleNamespace(grammar=Grammar.parse(run.grammar.text.replace(" | num-filters:8", "")))
    judge(
        checks.dropped_a_harmful_choice,
        run,
        right=drops,
        wrong=[(run, "still there"), (good, "says: better")],
    )
    assert len(drops) > 1


def test_lesson_6(judge, tmp_path):
    def winner(count, pick=max, unit=1):
        return unit * pick([gauss(0.85, 0.007) for _ in range(count)])

    wrong = [(lambda n, pick=pick: winner(n, pick), "the largest") for pick in (min, np.mean)]
    wrong += [(lambda n: 0.85, "new noise"), (lambda n: winner(n, np.mean, 100), "the largest")]
    wrong += [(lambda n: winner(100), "count=1,"), (lambda n: winner(1), "count=10,")]
    wrong += [(lambda n: ..., "three dots"), (lambda n: None, "returned None"), (0.87, "function")]
    judge(checks.lucky_maximum, right=[winner, lambda n: winner(n, unit=100)], wrong=wrong)
    runs = [
        run
        for name in ("ga", "random")
        for run in repeat(tmp_path / name, 5, evaluations=60, evaluator="mnist1d", strategy=name)
        if run.test()
    ]
    judge(checks.sample_size, runs, right=[5], wrong=[(10, "both"), (300, "relatives")])
    wrong = [(1.45, "luck"), (85.6, "mean test accuracy"), (-0.48, "mean test accuracy")]
    judge(checks.honest_lead, RECORDED, right=[0.48, 0.5, 0.0048], wrong=wrong)


def test_lesson_7_also_after_a_cancel(judge, run, workers):
    run.step()
    worse, better = sorted(run.retrain_many(seeds=2).members, key=lambda one: one.validation)
    workers.hold()
    (cancelled := run.retrain(seed=9, wait=False)).cancel()
    wrong = [(worse, "higher"), (cancelled, "cancelled"), (better.id, "models[0]")]
    judge(checks.chosen_by_validation, run.retrainings, right=[better], wrong=wrong)
    variance = 0.86 * 0.14 / 5000
    margin = 1.96 * variance**0.5
    wrong = [
        (1.96 * variance, "root"),
        (variance**0.5, "one standard"),
        (2 * margin, "half"),
        (0.0124, "5,000"),
    ]
    judge(checks.margin_of_error, 0.86, 5000, right=[margin, 0.96, 0.0096], wrong=wrong)


def test_lesson_8(judge):
    data = Data.from_arrays(np.random.default_rng(0).random((50, 2)), np.arange(50) * 1.5)
    errors = data.test.y - data.train.y.mean()
    error = np.sqrt(np.mean(errors**2))
    wrong = [(error**2, "root"), (np.abs(errors).mean(), "Square the errors")]
    judge(checks.mean_baseline, data, right=[error, round(float(error), 2)], wrong=wrong)
    counts = [
        lambda shape, layer: 20,
        lambda shape, layer: shape[-1],
        lambda shape, layer: 2 * shape[-1],
    ]
    judge(
        checks.layer_norm,
        "none",
        wrong=zip(counts, ["two numbers", "two numbers", "Register"], strict=True),
    )


def test_lesson_9(judge):
    def strategy(parent, count=4, step="mutate"):
        def ask(search):
            if not search.history:
                return [search.random() for _ in range(12)]
            return [getattr(search, step)(parent(search)) for _ in range(count)]

        return ask

    def best(search):
        return search.best

    right = [strategy(best), strategy(lambda search: max(search.history, key=lambda m: m.score))]
    wrong = [(strategy(best, 12), "have 4"), (strategy(best, step="keep"), "search.mutate")]
    wrong += [
        (strategy(lambda search: search.history[0]), "not the best"),
        (lambda search: None, "Return a list"),
    ]
    wrong.append(
        (lambda s: [s.mutate(s.best)] * 4 if s.history else [s.random()], "the same network")
    )
    judge(checks.hill_climber, right=right, wrong=wrong)

    def operator(change, where=lambda rng, n: rng.randrange(n - 1)):
        def swap(grammar, genotype, rng):
            if len(units := list(genotype.modules[0])) > 1:
                at = where(rng, len(units))
                units[at : at + 2] = change(*units[at : at + 2])
                return genotype.with_module(0, units), "Swapped."

        return swap

    wrong = [
        (operator(lambda a, b: (a, b)), "changed: none"),
        (operator(lambda a, b: (b, b)), "twice"),
    ]
    wrong.append((operator(lambda a, b: (b, a), lambda rng, n: 0), "the same two"))
    wrong.append((operator(lambda a, b: (b, a), lambda rng, n: n - 2), "the same two"))
    wrong.append((lambda grammar, genotype, rng: None, "return a genotype"))
    wrong.append((lambda grammar, genotype, rng: genotype, "and a sentence"))
    judge(checks.swaps_neighbours, right=[operator(lambda a, b: (b, a))], wrong=wrong)


@pytest.mark.parametrize(
    ("check", "given"),
    [
        (checks.lucky_maximum, ()),
        (checks.layer_norm, ("layer-norm",)),
        (checks.hill_climber, ()),
        (checks.swaps_neighbours, ()),
        (checks.dominance, ()),
    ],
)
def test_a_check_shows_the_error_in_a_students_function(judge, check, given):
    def misspelt(*arguments):
        return max(gaus(0.85, 0.007) for _ in arguments)  # noqa: F821

    def helper():
        return 1 / 0

    wrong = [
        (misspelt, "NameError: name 'gaus' is not defined"),
        (misspelt, "return max(gaus("),
        (lambda *arguments: helper(), "ZeroDivisionError"),
        (lambda: 1, "TypeError"),
    ]
    judge(check, *given, wrong=wrong)


def test_lesson_10(judge, tmp_path):
    right = [lambda a, b: a[0] >= b[0] and a[1] <= b[1] and (a[0] > b[0] or a[1] < b[1])]
    wrong = [
        lambda a, b: a[0] > b[0] and a[1] < b[1],
        lambda a, b: a[0] >= b[0] and a[1] <= b[1],
        lambda a, b: a > b,
        lambda a, b: False,
    ]
    judge(checks.dominance, right=right, wrong=[(one, "should be") for one in wrong])
    run = Run(tmp_path / "run", evaluator="mnist1d", strategy="nsga2")
    run.evolve(evaluations=100, progress=False)
    best, *_, smallest = (one.id for one in run.front if one.parameters <= 300)
    judge(
        checks.best_within,
        run,
        300,
        right=[best],
        wrong=[(smallest, "more accurate"), (run.best.id, "too many")],
    )


def test_a_function_that_still_has_its_dots_counts_as_not_begun():
    def add(archive, cell, network):
        if ...:
            archive[cell] = network

    def forgets_the_empty_cell(archive, cell, network):
        if network.score > archive[cell].score:
            archive[cell] = network

    assert "Replace the three dots" in checks.archive_rule.hint(add)
    assert "empty cell" in checks.archive_rule.hint(forgets_the_empty_cell)
