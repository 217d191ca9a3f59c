"""What the store keeps of a retraining: its plan, and how it ended."""

from pydantic import BaseModel, ConfigDict, Field

from denser.data import DataInfo
from denser.evaluation.requests import watch_for
from denser.genotype import stream
from denser.network import Network
from denser.retraining.report import metrics_for
from denser.search import Settings
from denser.store.objective import Objective
from denser.training import Point, Request
from denser.training.request import Fallback
from denser.wording import model_names


class RetrainingPlan(BaseModel):
    """What a retraining trains, on which data, and how."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    name: str  # of the network: "#12", or that of a phenotype's file
    individual: int | None = Field(default=None, exclude=True)  # it has a column of its own
    recipe: str
    phenotype: str  # with the recipe's learning unit
    planned: str = ""  # the phenotype that it began with, if it fell back on the evolved one
    data: DataInfo
    objective: Objective
    epochs: int | None
    minutes: float | None
    seed: int
    balance: bool = False  # these five are as in `Request`
    keep_best: bool = False
    short_epochs: int | None = None
    fallback: Fallback | None = None
    refit: bool = False
    continues: int | None = None  # the retraining whose weights it begins from
    inherits: str = ""  # the file of the search's weights that it starts from, if any
    # The fingerprints of the user's own code, or None if they are not known
    layer_fingerprints: dict[str, str] | None = None  # by the layer's name
    metric_fingerprint: str | None = None  # empty for a shipped metric
    guessing: dict[str, float] = {}  # the validation scores of a constant prediction, by metric
    rarest: int | None = None  # how many validation examples the rarest class has

    def request(self, settings: Settings) -> Request:
        """The request for this training, in a run with these `settings`. It has no weights yet."""
        return Request(
            self.phenotype,
            stream(settings.seed, self.seed, "retrain").getrandbits(31),
            epochs=self.epochs,
            seconds=self.minutes and 60 * self.minutes,
            balance=self.balance,
            keep_best=self.keep_best,
            short_epochs=self.short_epochs,
            fallback=self.fallback,
            refit=self.refit,
            metrics=metrics_for(self.objective, self.data.outputs),
            keep=True,
            follow=True,
            watch=watch_for(settings),
        )

    @property
    def network(self) -> Network:
        """The network that is trained, adapted to its data."""
        return Network(self.phenotype, self.data.shape, self.data.outputs)

    @property
    def augmented(self) -> bool:
        """Whether the training shifts or flips the examples."""
        return bool(self.network.views)

    def is_on(self, data: DataInfo) -> bool:
        """Whether it trains on exactly this `data`, divided in the same way."""
        return self.data.fingerprint == data.fingerprint

    def same_training(self, other: "RetrainingPlan") -> bool:
        """Whether both have the same network, recipe, data and length, and the same code."""
        for ours, others in (
            (self.layer_fingerprints, other.layer_fingerprints),
            (self.metric_fingerprint, other.metric_fingerprint),
        ):
            if ours is not None and others is not None and ours != others:
                return False
        if self.inherits != other.inherits:
            return False
        mine, theirs = (
            (
                one.planned or one.phenotype,
                one.data.fingerprint,
                one.epochs,
                one.refit,
            )
            for one in (self, other)
        )
        # A command's minutes are what is left of them, so they never repeat exactly.
        return mine == theirs and abs((self.minutes or -1) - (other.minutes or -1)) < 0.2

    def same_plan(self, other: "RetrainingPlan") -> bool:
        """Whether both have the same training, and also the same starting weights."""
        same_start = (self.seed, self.continues) == (other.seed, other.continues)
        return same_start and self.same_training(other)


class RetrainingRecord(RetrainingPlan):
    """A stored plan, with its outcome once the training has ended."""

    id: int = Field(default=0, exclude=True)  # the number of its row
    status: str = "unfinished"
    reason: str = ""
    curve: tuple[Point, ...] = ()  # of this training alone, as are the next two
    kept_epoch: int | None = None  # the earlier epoch whose weights it went back to, if any
    refit_epochs: float | None = None  # how long the refit trained
    validation: dict[str, float] = {}  # by metric
    seconds: float = 0.0
    device: str = ""

    @property
    def title(self) -> str:
        """The model's name in messages, such as "Model 2"."""
        return model_names([self.id])

    @property
    def kept_length(self) -> float:
        """The epochs of its `curve` that lead up to the weights that it kept."""
        return self.kept_epoch or (self.curve[-1].epoch if self.curve else 0)

    def file(self, ending: str = "keras") -> str:
        """The name of one of its files in the run's `models` folder. By default, the model's."""
        return f"retraining-{self.id}.{ending}"

    @property
    def held_out_file(self) -> str:
        """The name of the model file whose weights were not trained on the validation data."""
        return self.file("held-out.keras") if self.refit else self.file()
