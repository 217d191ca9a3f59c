"""How well does a short training rank networks? Spearman's correlation with a longer one.

    python -m benchmarks.proxies

A quarter of the budget is what the first round of racing would give.
"""

from scipy import stats

from benchmarks.ledger import RESULTS, once
from denser import Run, survey
from denser.search import budget
from denser.training import Train, with_recipe
from denser.workers import cores, local_workers

NETWORKS = 24
FULL_EPOCHS = 10


def main() -> None:
    run, pool = Run(RESULTS / "proxies"), local_workers(count=cores())
    settings, data = run.settings, run.data
    networks = [sample.network for sample in survey(run.space, 3 * NETWORKS).valid]
    networks = [one for one in networks if one.flops <= 4 * (settings.budget_flops or 0)][:NETWORKS]

    def train(name: str) -> dict:
        tasks = []
        for one in networks:
            share = budget.share_of_epochs(settings, one.flops) * (0.25 if name == "quarter" else 1)
            short = Train(str(one.phenotype), 0, (settings.epochs or 1) * share)
            full = Train(
                str(with_recipe(one.phenotype, "modern", data.shape, True)), 1, FULL_EPOCHS
            )
            tasks.append(full if name == "full" else short)
        results = [job.result() for job in [pool.submit(t, data.for_training()) for t in tasks]]
        seconds = sum(result.seconds for result in results)
        return {"fitness": [round(r.fitness or 0, 4) for r in results], "seconds": round(seconds)}

    found = {n: once("proxies", n, lambda n=n: train(n)) for n in ("full", "search", "quarter")}  # type: ignore[misc]
    for name in ("search", "quarter"):
        rho = stats.spearmanr(found[name]["fitness"], found["full"]["fitness"]).statistic
        print(f"{name}: rank correlation {rho:.2f}, in {found[name]['seconds']} core-seconds")


if __name__ == "__main__":
    main()
