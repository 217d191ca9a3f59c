"""The kinds of file for a finished model, and what must be installed to write each."""

from importlib.util import find_spec

from denser.errors import DenserError

# Each file's ending, with the packages that write and check it.
MODEL_FILES = {
    ".keras": (),
    ".onnx": ("onnx", "onnxruntime", "tf2onnx"),
    ".tflite": ("ai-edge-litert",),
}
KERAS = '"keras>=3.13"'  # Both converters need a newer Keras than the rest of denser does.


def can_write(suffix: str) -> bool:
    """Whether everything is installed that is needed to write a model file with this `suffix`."""
    return all(find_spec(package.replace("-", "_")) for package in MODEL_FILES[suffix])


def require_runtime(suffix: str) -> None:
    """Raise a `DenserError` that names the packages for this `suffix`, if one is missing."""
    if not can_write(suffix):
        packages = " ".join(MODEL_FILES[suffix])
        raise DenserError(f"A {suffix} file needs more software: pip install {KERAS} {packages}")
