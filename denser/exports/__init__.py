"""A run, or a part of it, as a file to hand on. The file's extension says which."""

from denser.exports.files import FIGURES, FORMATS, export, model_to_export
from denser.exports.names import free_file, run_name

__all__ = ["FIGURES", "FORMATS", "export", "free_file", "model_to_export", "run_name"]
