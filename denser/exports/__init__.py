"""Writing a run, or a part of it, to a file. The file's extension says what is written."""

from denser.exports.files import FIGURES, FORMATS, export, model_to_export, records
from denser.exports.names import free_file, run_name

__all__ = ["FIGURES", "FORMATS", "export", "free_file", "model_to_export", "records", "run_name"]
