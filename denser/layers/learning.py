"""The optimisers, and the keys that say how a network is trained."""

from typing import Any

from denser.layers.keys import Choice, Flag, Key, Properties, Real, Whole
from denser.layers.kind import Optimiser
from denser.layers.lars import build_lars
from denser.layers.muon import build_muon


def training_keys(rate: float, weight_decay: float = 0.0) -> tuple[Key, ...]:
    """The keys that all optimisers share."""
    return (
        Real("lr", "learning rate; with a schedule, its highest value", rate),
        Choice(
            "schedule",
            "how lr changes: cosine and linear rise and then fall to zero,"
            " and steps follows the DENSER paper",
            "constant",
            among=("constant", "cosine", "linear", "steps"),
        ),
        Whole(
            "warm_up",
            "initial steps in which the rate rises to lr (constant and steps)",
            15,
            least=0,
        ),
        Real("decay", "inverse-time decay: lr / (1 + decay × step)", 0.0),
        Real("weight_decay", "each step shrinks the kernels by lr × weight_decay", weight_decay),
        Whole("batch_size", "examples per training step", 64),
        Whole("epochs", "passes over the training data, limited by the run's budget"),
        Whole("early_stop", "stop after this many epochs without a lower held-out loss"),
        Real(
            "label_smoothing", "fraction of each label that is spread over all classes", 0.0, most=1
        ),
        Whole("shift", "the same as a unit augment:shift by:...", 0, least=0),
        Flag("flip", "the same as a unit augment:flip", False),
        Real("augment_until", "fraction of the training that uses augmentation", 1.0, most=1),
    )


BETAS = (
    Real("beta1", "decay rate of the running mean of the gradient", 0.9, most=1),
    Real("beta2", "decay rate of the running mean of the squared gradient", 0.999, most=1),
)
ADAM_KEYS = (*BETAS, Flag("amsgrad", "divide by the largest squared gradient so far", False))


def build_adam(keras: Any, learning: Properties) -> Any:
    """Also AdamW: all Keras optimisers decouple the weight decay."""
    return keras.optimizers.Adam(
        beta_1=learning["beta1"],
        beta_2=learning["beta2"],
        amsgrad=learning["amsgrad"],
        weight_decay=learning["weight_decay"] or None,
    )


GRADIENT_DESCENT = Optimiser(
    "gradient-descent",
    "stochastic gradient descent with momentum",
    (
        *training_keys(rate=0.01),
        Real("momentum", "fraction of the previous update that is kept", 0.9, most=1),
        Flag("nesterov", "Nesterov's momentum", False),
    ),
    build=lambda keras, learning: keras.optimizers.SGD(
        momentum=learning["momentum"],
        nesterov=learning["nesterov"],
        weight_decay=learning["weight_decay"] or None,
    ),
)

ADAM = Optimiser("adam", "Adam", (*training_keys(rate=0.001), *ADAM_KEYS), build_adam)

ADAMW = Optimiser(
    "adamw",
    "Adam with decoupled weight decay",
    (*training_keys(rate=0.001, weight_decay=0.01), *ADAM_KEYS),
    build_adam,
)

MUON = Optimiser(
    "muon",
    "orthogonalised momentum for convolutions, and AdamW for all other weights",
    (
        *training_keys(rate=0.01, weight_decay=0.01),
        Real("momentum", "fraction of the previous update that is kept", 0.8, most=1),
        *BETAS,
    ),
    build_muon,
)

LARS = Optimiser(
    "lars",
    "momentum with a rate for each kernel, for large batches; weight_decay is an L2 term in it",
    (
        *training_keys(rate=0.2),
        Real("momentum", "fraction of the previous update that is kept", 0.9, most=1),
        Real("trust", "a kernel's step as a fraction of its norm, before lr and momentum", 0.001),
        Real("lr_biases", "learning rate of biases and normalisations; by default, lr"),
    ),
    build_lars,
)

RMSPROP = Optimiser(
    "rmsprop",
    "RMSprop",
    (
        *training_keys(rate=0.001),
        Real("rho", "decay rate of the running mean of the squared gradient", 0.9, most=1),
    ),
    build=lambda keras, learning: keras.optimizers.RMSprop(
        rho=learning["rho"], weight_decay=learning["weight_decay"] or None
    ),
)
