"""The Lab, and each of its parts as a widget of its own."""

from .views import (
    ContestRanking,
    DataPanel,
    Explorer,
    GrammarEditor,
    Inspector,
    Lab,
    RetrainBench,
    RunComparison,
    Sandbox,
    Stepper,
)

__all__ = [
    "ContestRanking",
    "DataPanel",
    "Explorer",
    "GrammarEditor",
    "Inspector",
    "Lab",
    "RetrainBench",
    "RunComparison",
    "Sandbox",
    "Stepper",
]
