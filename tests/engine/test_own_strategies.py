import random
from dataclasses import replace

import numpy as np
import own_code
import pytest
from fakes import FakeWorkers
from samples import history, small_run

import denser
from denser import Config, DenserError, Run, Schedule, register_operator, register_strategy
from denser.genotype import vary


def test_a_strategy_leaves_tournaments_sentences_and_parents(judged):
    run = judged(strategy="climb", brood=5)
    run.evolve(3)
    kept, *children = run.population()
    assert (kept.origin.note, kept.fitness) == ("The best stays.", run[kept.parents[0]].fitness)
    assert len(children) == 5 and run.phases() == ("select", "mutate", "evaluate")
    for child in children:
        [tournament] = child.origin.tournaments
        assert child.parents == (min(tournament.entrants, key=lambda id: run.rank(run[id])),)
        assert child.origin.mutations[0].sentence.endswith(".")


def test_it_sees_the_whole_history_with_ages_sizes_and_all_scores(judged):
    seen = []

    def ask(search):
        seen.append(search)
        return [*search.history[:1], search.random()]

    denser.register_evaluator(
        "two", lambda n, seed: {"accuracy": 0.5, "heat": n.flops}, **own_code.SHAPE
    )
    register_strategy("look", ask)
    run = judged(strategy="look", evaluator="two", fitness="accuracy")
    run.evolve(4)
    members = list(seen[-1].history)
    assert [(m.id, m.age) for m in members] == [(0, 3), (1, 3), (2, 2), (3, 3), (4, 1)]
    assert [m.id for m in seen[-1].latest] == [3, 4]
    for member in members:
        one = run[member.id]
        assert (member.parameters, dict(member.scores)) == (
            one.parameters,
            {"accuracy": 0.5, "heat": one.flops},
        )
    with pytest.raises(TypeError):
        members[0].scores["accuracy"] = 1


def with_global_random_numbers(search):
    if not search.history:
        return [search.random() for _ in range(6)]
    return [search.mutate(random.choice(search.history)) for _ in range(np.random.randint(2, 6))]


@pytest.mark.parametrize("settings", [{"strategy": "climb"}, {"strategy": "global"}, {"strategy": "aging"}, {"strategy": "nsga2"}, {"operators": {"reverse": 0.5}}], ids=str)  # fmt: skip
def test_a_run_resumes_exactly(judged, copy_of, settings):
    register_strategy("global", with_global_random_numbers)
    whole, broken, before = judged("whole", **settings), judged(**settings), random.getstate()
    whole.evolve(evaluations=60)
    assert random.getstate() == before
    for evaluations in (5, 23, 24, 60):
        broken = copy_of(broken)
        broken.evolve(evaluations=evaluations)
        assert broken.evaluations == evaluations
    assert history(broken) == history(whole)


def test_its_settings_are_checked_and_reach_configs_and_reports(judged, tmp_path):
    with pytest.raises(
        DenserError, match=r"brood cannot be 0\. It must be a whole number that is at least 1"
    ):
        judged(strategy="climb", brood=0)
    with pytest.raises(DenserError, match=r"no setting brod. Did you mean brood"):
        judged(strategy="climb", brod=2)
    file = tmp_path / "mine.toml"
    file.write_text(
        'strategy = "climb"\nevaluator = "judge"\nbrood = 7\n[operators]\nreverse = 0.2'
    )
    run = Config.load(file).run(tmp_path / "run", own_code.GRAMMAR)
    run.evolve(2)
    assert len(run.population()) == 8 and run.description.choices.given["brood"] == 7
    report = denser.export(run, tmp_path / "report.html").read_text()
    assert "the strategy climb (population 12, brood 7, the operator reverse at 0.2)" in report
    with pytest.raises(DenserError, match="brood was 7 and is now 2"):
        Run(run.path, brood=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ga", own_code.climb), "one of the shipped"),
        ((own_code.climb, "mine"), "needs a name first"),
        (("mine", [1]), "is a function"),
        (("mine", own_code.climb, {"population": 5}), "give defaults="),
        (("mine", own_code.climb, {"data": 5}), "cannot be called data"),
        (("mine", own_code.climb, {"rates": [1]}), "needs a number, a word or a bool"),
    ],
)
def test_a_faulty_registration_is_refused(arguments, message):
    with pytest.raises(DenserError, match=message):
        register_strategy(*arguments[:2], settings=arguments[2] if arguments[2:] else None)


def test_a_fault_names_her_line_and_the_mended_run_goes_on_whole(judged):
    def faulty(search):
        if search.generation == 2:
            return search.history[1000]  # the fault
        return own_code.climb(search)

    register_strategy("climb", faulty, settings={"brood": 3})
    run, line = judged(strategy="climb"), faulty.__code__.co_firstlineno + 2
    message = (
        rf"(?s)climb failed in faulty\(\), at line {line} of test_own.*# the fault\nIndexError"
    )
    with pytest.raises(DenserError, match=message):
        run.evolve(4)
    assert run.generations == 2
    own_code.register()
    run.evolve(4)
    (whole := judged("whole", strategy="climb")).evolve(4)
    assert history(run) == history(whole)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda search: None, "returned None. Return a list"),
        (lambda search: search.random(), "returned one Candidate"),
        (lambda search: [], "no network for generation 0"),
        (lambda search: ["layer:fc"], "Its list holds 'layer:fc'"),
        (lambda search: [search.mutate(search.best)], "no best network yet"),
        (lambda search: [search.random().genotype.with_module(0, [])], "<hidden> has 0 units"),
        (lambda search: [search.random()] * search.settings.sample, "no attribute 'sample'"),
    ],
)
def test_a_wrong_answer_is_explained_and_stores_nothing(judged, ask, message):
    register_strategy("wrong", ask)
    run = judged(strategy="wrong")
    with pytest.raises(DenserError, match=rf"(?s)strategy wrong failed.*line \d+.*{message}"):
        run.step()
    assert not run.individuals


def test_an_edited_strategy_is_not_credited_with_the_old_ones_results(judged):
    judged(strategy="climb").evolve(4)
    register_strategy("climb", with_global_random_numbers, settings={"brood": 3})
    run = judged(strategy="climb")
    with pytest.raises(DenserError, match="no longer gives generation 0"):
        run.evolve(4)
    (branch := run.branch()).step()
    assert branch.generations == 2


def test_without_her_code_the_run_can_be_explored_and_says_what_to_register(
    judged, copy_of, forget, tmp_path
):
    run = judged(strategy="climb", operators={"reverse": 1})
    run.evolve(3)
    forget()
    copy = copy_of(run)
    assert history(copy) == history(run) and copy.settings.brood == 3
    assert "reverse" in {row.operator for row in copy.statistics.operators() if row.children}
    assert "climb" in denser.export(copy, tmp_path / "report.html").read_text()
    with pytest.raises(DenserError, match=r'register_strategy\("climb"'):
        copy.step()


@pytest.mark.parametrize("strategy", ["ga", "es", "aging", "nsga2", "climb"])
def test_an_operator_has_its_chance_under_each_strategy(judged, strategy):
    def used(name, **operators):
        (run := judged(name, strategy=strategy, operators=operators)).evolve(8)
        return {change.operator for one in run.individuals for change in one.origin.changes}

    assert "reverse" in used("with", reverse=0.5)
    assert not {"reverse", "remove-unit"} & used("without", **{"remove-unit": 0})


def test_a_crossover_of_her_own_takes_the_place_of_the_shipped_ones(judged):
    def other_layers(grammar, first, second, rng):
        units = [replace(unit, id=first.unused_id + unit.id) for unit in second.modules[0]]
        return first.with_module(0, units)

    register_operator("other", other_layers, parents=2)
    (run := judged(operators={"other": 1})).evolve(3)
    crossed = [one.origin for one in run.individuals if one.origin.crossover]
    assert crossed and {(o.crossover.operator, len(o.parents)) for o in crossed} == {("other", 2)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: "text", "It returned 'text'"),
        (lambda g: g.with_module(0, g.modules[0] * 5), "grammar allows 1 to 4"),
        (lambda g: g.with_module(0, g.modules[1]), "has a gene for <softmax>, and needs one for <hidden>"),
        (lambda g: g.with_module(0, [replace(g.modules[0][0], id=g.modules[1][0].id)]), "Two different units"),
        (lambda g: 1 / 0, "ZeroDivisionError"),
    ],
)  # fmt: skip
def test_a_faulty_operator_is_named(judged, change, message):
    register_operator("bad", lambda grammar, genotype, rng: change(genotype))
    run = judged(operators={"bad": 1})
    with pytest.raises(DenserError, match=f"(?s)operator bad failed.*{message}"):
        run.evolve(2)
    assert run.generations == 1
    with pytest.raises(DenserError, match=message):
        vary(run.grammar, "bad", [run.best.genotype])


def test_a_schedule_of_her_own_gives_a_second_round(tmp_path):
    def smallest_trains_on(members, settings):
        return {min(members, key=lambda member: member.parameters).id: 3}

    register_strategy(
        "mine",
        own_code.climb,
        settings={"brood": 3},
        schedule=Schedule(smallest_trains_on, resumes=True),
    )
    (run := small_run(tmp_path, workers := FakeWorkers(), strategy="mine")).step()
    [chosen] = [one for one in run.individuals if one.evaluation.effort == 3]
    assert chosen.parameters == min(one.parameters for one in run.individuals)
    assert (workers.tasks[-1].epochs, bool(workers.tasks[-1].weights)) == (4, True)


def test_under_aging_only_the_youngest_breed_however_fit_the_old_are(judged):
    (run := judged(strategy="aging", population=8, children=2)).evolve(20)
    for child in run.individuals[8:]:
        first = run.population(child.generation)[0].id
        assert set(child.origin.tournaments[0].entrants) <= set(range(first - 8, first))
    assert run.best.generation > 0


def test_an_edited_default_or_helper_is_noticed_too(judged, monkeypatch):
    register_strategy("calls", lambda search: own_code.climb(search), settings={"brood": 3})
    (run := judged(strategy="calls")).evolve(3)
    register_strategy("calls", lambda search: own_code.climb(search), settings={"brood": 8})
    with pytest.raises(DenserError, match="brood was 3 and is now 8"):
        judged(strategy="calls")
    judged(strategy="calls", brood=3).step()
    monkeypatch.setattr(own_code, "climb", with_global_random_numbers)
    with pytest.raises(DenserError, match="no longer gives"):
        run.step()


def test_a_roulette_wheel_can_be_spun_with_numpy(judged):
    def roulette(search):
        if not search.history:
            return [search.random() for _ in range(6)]
        weights = np.array([member.fitness for member in search.history])
        chosen = np.random.choice(search.history, 4, p=weights / weights.sum())
        return [search.mutate(search.cross(search.tournament(chosen), one)) for one in chosen]

    register_strategy("roulette", roulette)
    (run := judged(strategy="roulette")).evolve(4)
    assert len(run.individuals) == 18


@pytest.mark.parametrize(
    ("breed", "message"),
    [
        (lambda search, best: search.cross(search.mutate(best), best), "and got a new child"),
        (lambda search, best: search.keep(search.random()), "and got a new child"),
        (lambda search, best: search.child(best.genotype, best, ""), "as a list"),
        (lambda search, best: search.mutate(best, own_code.reverse), "given by its name"),
        (lambda search, best: np.random.choice(search.latest, p=[2]), "of test_own_strategies.py"),
    ],
)
def test_a_students_usual_slips_are_explained(judged, breed, message):
    register_strategy("slip", lambda s: [breed(s, s.best)] if s.history else [s.random()])
    with pytest.raises(DenserError, match=message):
        judged(strategy="slip").evolve(2)


def test_a_crossover_that_is_registered_as_a_mutation_is_told_so():
    with pytest.raises(DenserError, match="needs parents=2"):
        register_operator("other", lambda grammar, first, second, rng: first)
