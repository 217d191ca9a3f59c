"""A run, or a part of it, as a file to hand on. The file's extension says which."""

from denser.exports.files import FIGURES, FORMATS, export

__all__ = ["FIGURES", "FORMATS", "export"]
