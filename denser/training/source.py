"""A network as a program in plain Keras.

Each layer kind builds itself with a `keras` that writes down what is asked of it. So the program
makes the same calls as the library, for users' own layers too. Every value goes through `repr`.
"""

import inspect
import textwrap
from typing import Any

import keras

from denser.data import DataInfo
from denser.errors import DenserError
from denser.layers import Shape
from denser.layers.pretrained import CREDIT, WEIGHTS, build_resnet
from denser.network import Network
from denser.training.model import connect
from denser.training.scaling import centre_and_spread
from denser.training.stem import set_pretrained_weights

PROGRAM = '''"""A network that was evolved with denser. It needs {needs}."""

import keras
import numpy as np
{imports}
CLASSES = {classes}
{inputs_note}
# How it was trained, in the words of its grammar.
LEARNING = {learning}


def {function}(x_train=None, y_train=None):
    """With fresh weights. Given training data, it standardises as that data needs."""
{lines}
    model = keras.Model({inputs}, {outputs})
    scalers = [layer for layer in model.layers if isinstance(layer, keras.layers.Normalization)]
    if x_train is not None:
        spread = centre(scalers[0], x_train, robust={robust})
        # An input that never varies is switched off.
        model.get_layer("input_units").scale = (1 / np.where(spread, spread, np.inf)).tolist()
    if y_train is not None and not CLASSES:
        model.get_layer("output_units").scale = centre(scalers[-1], y_train).tolist()
    return model


def centre(normalization, values, robust=False):
    """Give each channel's spread, and fit the layer to values that are divided by it."""
    values = np.asarray(values, float).reshape(-1, normalization.input.shape[-1])
    middle, spread = centre_and_spread(values, robust)
    spread = np.where(np.ptp(values, axis=0) > 0, spread, 0)
    middle = middle / np.where(spread, spread, np.inf)
    normalization.set_weights([middle, np.ones_like(spread), np.array(0)])
    normalization.finalize_state()
    return spread


{centre_and_spread}{stem}

if __name__ == "__main__":
    build_model().summary()
'''

STEM_IMPORTS = """from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
"""
STEM = '''

def build_stem():
    """From pixel values between 0 and 255 to features.

{credit}
    """
{lines}
    stem = keras.Model({inputs}, {outputs})
    file = hf_hub_download(
        {weights.repository!r},
        {weights.file!r},
        revision={weights.revision!r},
    )
    set_pretrained_weights(stem, load_file(file))
    return stem


{set_weights}

def build_model(x_train=None, y_train=None):
    """The pretrained stem, followed by a head with fresh weights."""
    stem = build_stem()
    features = None if x_train is None else stem.predict(x_train, verbose=0)
    return keras.Model(stem.inputs[0], build_head(features, y_train)(stem.outputs[0]))
'''


class Script:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.tensors: list[Any] = []

    def spell(self, value: Any) -> str:
        if isinstance(value, Recorded):
            return value.text
        if isinstance(value, list) or (isinstance(value, tuple) and len(value) > 1):
            items = ", ".join(map(self.spell, value))
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        for number, tensor in enumerate(self.tensors):
            if value is tensor:
                return f"x{number}"
        if value is None or isinstance(value, str | int | float | tuple):
            return repr(value)
        raise DenserError(
            "A layer of yours uses more than calls to `keras`, so it cannot be written as a"
            " program. Write a + b as keras.ops.add(a, b), or export a .keras file."
        )


class Recorded:
    """Stands for `keras`, or for something that was got from it."""

    def __init__(self, script: Script, real: Any, text: str) -> None:
        self.script, self.real, self.text = script, real, text

    def __getattr__(self, name: str) -> "Recorded":
        return Recorded(self.script, getattr(self.real, name), f"{self.text}.{name}")

    def __call__(self, *given: Any, **named: Any) -> Any:
        spell = self.script.spell
        arguments = [*map(spell, given), *(f"{key}={spell(v)}" for key, v in named.items())]
        text = f"{self.text}({', '.join(arguments)})"
        result = self.real(*map(unwrapped, given), **{k: unwrapped(v) for k, v in named.items()})
        if not isinstance(result, keras.KerasTensor):
            return Recorded(self.script, result, text)
        self.script.tensors.append(result)
        self.script.lines.append(f"    {spell(result)} = {text}")
        return result


def unwrapped(value: Any) -> Any:
    return value.real if isinstance(value, Recorded) else value


def input_names(info: DataInfo) -> list[str]:
    """A text column has an input of 0 or 1 for each of its values, after one for any other."""
    names = []
    for column in info.columns:
        values = [f" is {value}" for value in column.categories]
        names += [column.name + end for end in ([" is another", *values] if values else [""])]
    return names


def write_stem(shape: Shape) -> str:
    """The functions that put the pretrained stem in front of a program's head."""
    script = Script()
    recorder = Recorded(script, keras, "keras")
    inputs = recorder.Input(shape)
    features = build_resnet(recorder, inputs, {})
    return STEM.format(
        credit=textwrap.indent(textwrap.fill(f"This is {CREDIT}.", 90), "    "),
        lines="\n".join(script.lines),
        inputs=script.spell(inputs),
        outputs=script.spell(features),
        weights=WEIGHTS,
        set_weights=inspect.getsource(set_pretrained_weights),
    )


def write_program(phenotype: str, info: DataInfo) -> str:
    network, script = Network(phenotype, info.shape, info.outputs), Script()
    inputs, tensors = connect(Recorded(script, keras, "keras"), network.head)
    return PROGRAM.format(
        needs="Keras 3, huggingface_hub and safetensors" if network.stem else "only Keras 3",
        imports=STEM_IMPORTS if network.stem else "",
        function="build_head" if network.stem else "build_model",
        stem=write_stem(info.shape) if network.stem else "",
        classes=repr(list(info.classes)),
        inputs_note=f"INPUTS = {input_names(info)!r}\n" if info.columns else "",
        learning=repr(network.phenotype.training),
        robust=network.scales_robustly,
        centre_and_spread=inspect.getsource(centre_and_spread),
        lines="\n".join(script.lines),
        inputs=script.spell(inputs),
        outputs=script.spell(tensors[-1]),
    )
