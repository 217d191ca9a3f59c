"""The kinds of file for a finished model, and what must be installed to write each."""

from importlib.util import find_spec

from denser.errors import DenserError

# Each file's ending, with its extra and that extra's modules.
MODEL_FILES = {
    ".keras": ("", ()),
    ".onnx": ("onnx", ("onnx", "onnxruntime", "tf2onnx")),
    ".tflite": ("litert", ("ai_edge_litert",)),
}


def can_write(suffix: str) -> bool:
    """Whether everything is installed that is needed to write a model file with this `suffix`."""
    return all(map(find_spec, MODEL_FILES[suffix][1]))


def require_runtime(suffix: str) -> None:
    """Raise a `DenserError` that names the extra for this `suffix`, unless it is installed."""
    if not can_write(suffix):
        extra = MODEL_FILES[suffix][0]
        raise DenserError(f'A {suffix} file needs the extra {extra}: pip install "denser[{extra}]"')
