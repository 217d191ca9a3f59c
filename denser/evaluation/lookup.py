"""A landscape as an evaluator."""

from denser.errors import DenserError
from denser.evaluation.direct import DirectEvaluator, NoScore
from denser.evaluation.evaluator import without_data
from denser.evaluation.landscape import Landscape
from denser.grammar import Grammar
from denser.store.description import EvaluatorInfo
from denser.store.objective import Objective
from denser.training import Request
from denser.wording import suggest


class LandscapeEvaluator(DirectEvaluator):
    """Gives a search the validation scores, and nothing else."""

    def __init__(self, landscape: Landscape) -> None:
        self.landscape, header = landscape, landscape.header
        name = landscape.name
        self.info = EvaluatorInfo(
            kind="landscape",
            name=name,
            source=landscape.source,
            about=header.about,
            data=header.data,
            is_table=True,
        )
        self.data = without_data(name, header.input_shape, header.outputs, landscape.fingerprint)
        self.scores_skips = landscape.has_skips

    def default_grammar(self) -> Grammar:
        return self.landscape.grammar

    def objective(self, name: str | None) -> Objective:
        directions = self.landscape.header.maximise
        name = name or next(iter(directions))
        if name not in directions:
            raise DenserError(f"{self.info.name} has no score {name}. {suggest(name, directions)}")
        is_share = name in self.landscape.fractions
        return Objective(name=name, maximise=directions[name], is_share=is_share)

    def scores(self, request: Request) -> dict[str, float]:
        if request.phenotype not in self.landscape.validation:
            raise NoScore(f"The landscape {self.info.name} does not hold this network.")
        return self.landscape.validation[request.phenotype]

    def test(self, phenotype: str) -> dict[str, float]:
        return self.landscape.test_scores(phenotype)
