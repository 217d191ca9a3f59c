"""How well does search fitness rank networks? Spearman's correlation with a full training.

    python -m benchmarks.proxies

On Fashion-MNIST, with the budget of a five-minute search, for random networks within its
`budget_flops`. The full training is a retraining with the default recipe.
"""

from functools import partial

from scipy import stats

from benchmarks.ledger import RESULTS, once
from denser import Network, Run, Settings, survey
from denser.search import budget
from denser.training import DEFAULT_RECIPE, Train, with_recipe
from denser.workers import cores, local_workers, submitted

NETWORKS = 20
FULL_EPOCHS = 3


def in_full(run: Run, networks: list[Network]) -> list[Train]:
    shape, mirrors = run.data.shape, run.data.mirrors
    phenotypes = (with_recipe(one.phenotype, DEFAULT_RECIPE, shape, mirrors) for one in networks)
    return [Train(str(phenotype), 1, FULL_EPOCHS) for phenotype in phenotypes]


def in_search(settings: Settings, networks: list[Network], effort: int) -> list[Train]:
    epochs = partial(budget.epochs, settings, effort=effort)
    return [Train(str(one.phenotype), 0, epochs(one.flops)) for one in networks]


def accuracies(run: Run, tasks: list[Train]) -> list[float]:
    with submitted(local_workers(count=cores()), tasks, run.data.for_training()) as jobs:
        return [round(job.result().fitness or 0, 4) for job in jobs]


def main() -> None:
    run = Run(RESULTS / "proxies", data="fashion-mnist", minutes=5)
    settings, sampled = run.settings, (one.network for one in survey(run.space, 3 * NETWORKS).valid)
    networks = [one for one in sampled if budget.share_of_epochs(settings, one.flops) == 1]
    networks = sorted(networks[:NETWORKS], key=lambda one: -one.flops)
    print("MFLOPs:", [round(one.flops / 1e6, 1) for one in networks])

    tight = settings.model_copy(update={"budget_flops": budget.flops_quantile(run.space, 0.75)})
    proxies = {
        "first round": in_search(settings, networks, 1),
        "first round, limited at the upper quartile": in_search(tight, networks, 1),
        "final": in_search(settings, networks, settings.racing),
    }
    full = once("proxies", "full", partial(accuracies, run, in_full(run, networks)))
    for name, tasks in proxies.items():
        found = once("proxies", name, partial(accuracies, run, tasks))
        print(f"  rank correlation {stats.spearmanr(found, full).statistic:.2f}")


if __name__ == "__main__":
    main()
