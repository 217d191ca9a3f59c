"""How well does search fitness rank networks? Spearman's correlation with a full training.

    python -m benchmarks.proxies

On Fashion-MNIST, with the budget of a five-minute search: after a race's first round, and after
its final. The full training is a retraining with the default recipe.
"""

from functools import partial

from scipy import stats

from benchmarks.ledger import RESULTS, once
from denser import Network, Run, survey
from denser.search import budget
from denser.training import DEFAULT_RECIPE, Train, with_recipe
from denser.workers import cores, local_workers

NETWORKS = 20
FULL_EPOCHS = 3
MOST_FLOPS = 25e6  # what five minutes can retrain on two cores


def train(run: Run, networks: list[Network], effort: int | None) -> list[float]:
    """Each network's validation accuracy, after that effort in a search, or else in full."""
    pool, data, jobs = local_workers(count=cores()), run.data, []
    for one in networks:
        if effort:
            task = Train(str(one.phenotype), 0, budget.epochs(run.settings, one.flops, effort))
        else:
            phenotype = with_recipe(one.phenotype, DEFAULT_RECIPE, data.shape, data.mirrors)
            task = Train(str(phenotype), 1, FULL_EPOCHS)
        jobs.append(pool.submit(task, data.for_training()))
    return [round(job.result().fitness or 0, 4) for job in jobs]


def main() -> None:
    run = Run(RESULTS / "proxies", data="fashion-mnist", minutes=5)
    sampled = (sample.network for sample in survey(run.space, 3 * NETWORKS).valid)
    networks = [one for one in sampled if one.flops <= MOST_FLOPS][:NETWORKS]
    networks.sort(key=lambda one: -one.flops)
    small = [n for n, one in enumerate(networks) if one.flops <= (run.settings.budget_flops or 0)]
    print("MFLOPs:", [round(one.flops / 1e6, 1) for one in networks])
    full = once("proxies", "full", partial(train, run, networks, None))
    for name, effort in (("first round", 1), ("final", run.settings.racing)):
        found = once("proxies", name, partial(train, run, networks, effort))
        for group, chosen in (("all", range(NETWORKS)), ("within budget_flops", small)):
            rho = stats.spearmanr([(found[n], full[n]) for n in chosen]).statistic
            print(f"{name}, {group} ({len(chosen)}): rank correlation {rho:.2f}")


if __name__ == "__main__":
    main()
