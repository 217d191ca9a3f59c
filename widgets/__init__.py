"""The Lab, and each of its parts as a widget of its own."""

from .views import Explorer, GrammarEditor, Inspector, Lab, RetrainBench, Sandbox, Stepper

__all__ = ["Explorer", "GrammarEditor", "Inspector", "Lab", "RetrainBench", "Sandbox", "Stepper"]
