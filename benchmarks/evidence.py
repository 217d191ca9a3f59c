"""How often does the editor's evidence credit a gene that does nothing?

python -m benchmarks.evidence

The scores are those of the landscape `mnist1d`, with some noise. Its grammar gets four learning
genes that have no effect on them.
"""

import re
import tempfile
from random import Random

import pandas as pd
from scipy.stats import ttest_ind

from denser import Grammar, Landscape, Network, Run, register_evaluator

SEEDS = range(1000, 1100)
LANDSCAPE = Landscape.load("mnist1d")
SCORES = {
    text.partition(" learning")[0]: one["accuracy"] for text, one in LANDSCAPE.validation.items()
}
IDLE = """<learning> ::= <optimiser> [lr,logfloat,1,0.001,0.1] <schedule> [batch_size,int,1,16,128]
<optimiser> ::= learning:adam | learning:adamw | learning:rmsprop
<schedule> ::= schedule:constant | schedule:cosine"""
IDLE_RULES = ["learning", "optimiser", "schedule"]


def look_up(network: Network, seed: int) -> float:
    return SCORES[str(network.phenotype).partition(" learning")[0]] + Random(seed).gauss(0, 0.01)


def plain_means_credit_an_idle_gene(table: pd.DataFrame, tests: int) -> bool:
    """Welch's test of the networks with an alternative against the others, corrected alike."""
    table = table.drop_duplicates("phenotype").dropna(subset="fitness")
    words = ("learning:adam ", "learning:adamw", "learning:rmsprop", "schedule:cosine")
    groups = [table.phenotype.str.contains(word) for word in words]
    pairs = [
        (table.fitness[one], table.fitness[~one])
        for one in groups
        if 5 <= one.sum() <= len(one) - 5
    ]
    return any(ttest_ind(*pair, equal_var=False).pvalue < 0.05 / tests for pair in pairs)


def main() -> None:
    register_evaluator("noisy", look_up, input_shape=(40, 1), outputs=10)
    grammar = Grammar.parse(re.sub(r"<learning> ::= .*", IDLE, LANDSCAPE.grammar.text))
    rows = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            run = Run(folder, grammar, evaluator="noisy", seed=seed)
            for networks in (60, 150):
                run.evolve(evaluations=networks, progress=False)
                evidence = run.evidence()
                told = evidence[evidence.verdict.isin(["better", "worse"])]
                plain = plain_means_credit_an_idle_gene(run.table(), evidence.effect.count())
                idle, found = (
                    told.rule.isin(IDLE_RULES).any(),
                    told.choice.str.contains("shape:3").any(),
                )
                rows.append((networks, idle, plain, found))
    names = [
        "networks",
        "false effect reported",
        "the same, by plain averages",
        "filter-shape:3 found",
    ]
    print(pd.DataFrame(rows, columns=names).groupby("networks").sum())


if __name__ == "__main__":
    main()
