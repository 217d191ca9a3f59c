import pytest
from samples import SETTINGS, edited

from denser import DenserError, Grammar

WITHOUT_RELU = Grammar.parse(edited("act:relu | act:linear", "act:elu | act:linear"))


@pytest.fixture
def trunk(run):
    run.evolve(2)
    stored = (run.path / "run.sqlite").read_bytes()
    yield run
    assert (run.path / "run.sqlite").read_bytes() == stored, "A branch changed its trunk."


def results(individuals):
    return sorted((one.phenotype, one.fitness) for one in individuals)


def test_a_branch_begins_with_the_latest_generation_and_its_results(trunk, workers):
    spent, branch = len(workers.tasks), trunk.branch(mutation_rate=1)
    assert results(branch.individuals) == results(trunk.population())
    assert (branch.generations, len(workers.tasks)) == (1, spent)
    assert branch.settings == trunk.settings.model_copy(update={"mutation_rate": 1})
    branch.step()
    assert branch.generations == 2 and branch.path != trunk.branch().path


def test_a_branch_can_leave_from_an_earlier_generation_and_remembers_where(trunk, reopen):
    branch = reopen(trunk.branch(generation=0))
    point = branch.description.branched_from
    assert results(branch.individuals) == results(trunk.population(0))
    assert (point.run, point.generation) == (trunk.path.name, 0)


def test_another_budget_trains_the_carried_networks_again(trunk, workers):
    branch = trunk.branch(epochs=5)
    assert {one.status for one in branch.individuals} == {"pending"}
    branch.step()
    assert workers.tasks[-1].epochs == 5


def test_a_smaller_population_takes_the_fittest(trunk):
    fittest = sorted(one.fitness for one in trunk.population())[-2:]
    assert sorted(one.fitness for one in trunk.branch(population=2).individuals) == fittest


def test_another_grammar_carries_those_that_fit_and_newcomers_replace_the_misfits(trunk):
    fitting = [one for one in trunk.population(0) if "act:relu" not in one.phenotype]
    branch = trunk.branch(grammar=WITHOUT_RELU, generation=0)
    carried = [one for one in branch.individuals if one.origin.kind == "carried"]
    assert carried and results(carried) == results(fitting)
    assert branch.misfits.keys() == {one.id for one in trunk.population(0) if one not in fitting}
    assert branch.misfits and all("act:relu" in reason for reason in branch.misfits.values())
    assert len(branch.individuals) == SETTINGS["population"]
    branch.evolve(3)
    assert not any("act:relu" in one.phenotype for one in branch.individuals)


def test_tighter_limits_make_misfits_too(trunk):
    largest = max(trunk.population(), key=lambda one: one.parameters)
    assert "Too large" in trunk.branch(max_parameters=largest.parameters - 1).misfits[largest.id]


def test_hand_picked_parents_alone_breed_the_next_generation(trunk):
    branch = trunk.branch(parents=[0, trunk[3]])
    assert results(branch.individuals) == results([trunk[0], trunk[3]])
    branch.step()
    assert len(branch.population()) == SETTINGS["population"]
    assert {parent for one in branch.population() for parent in one.parents} <= {0, 1}


def test_parents_that_all_misfit_are_refused_and_leave_no_folder(trunk, tmp_path):
    parent = next(one for one in trunk.individuals if "act:relu" in one.phenotype)
    with pytest.raises(DenserError, match=f"#{parent.id}: .*act:relu"):
        trunk.branch(tmp_path / "branch", parents=[parent], grammar=WITHOUT_RELU)
    assert not (tmp_path / "branch").exists()


def test_a_branch_never_overwrites_a_run(trunk):
    with pytest.raises(DenserError, match="already holds a run"):
        trunk.branch(trunk.path)
