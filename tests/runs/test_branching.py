import pytest
from samples import DATA, GRAMMAR, SETTINGS, edited, small_run

from denser import DenserError, Grammar, Run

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


def test_other_epochs_replace_the_whole_derived_budget_and_other_changes_keep_it(tmp_path, workers):
    (run := Run(tmp_path / "run", GRAMMAR, DATA, workers=workers, minutes=5)).step()
    assert run.settings.budget_flops and run.settings.max_flops
    branch, fresh = run.branch(epochs=5), Run(tmp_path / "fresh", GRAMMAR, DATA, epochs=5)
    assert branch.settings == fresh.settings and branch.settings.budget_flops == 0
    assert run.branch(seconds=2).settings.epochs is None
    same = run.branch(tournament=2)
    assert same.description.budget == run.description.budget and not same.pending
    assert same.branch(epochs=5).settings.budget_flops == 0


def test_a_branch_from_es_to_ga_compares_only_equal_training(tmp_path, workers):
    run = small_run(tmp_path / "es", workers, strategy="es", train_longer=0.6)
    run.evolve(8)
    assert max(one.evaluation.effort for one in run.population()) > 1
    branch = run.branch(strategy="ga")
    branch.evolve(2)
    assert {result.effort for one in branch.individuals for result in one.evaluations} == {1}
    assert branch.settings.population == 12 and "train_longer" not in branch.settings.own
