"""How `orbwatch train` builds weights."""

from typing import Literal

from pydantic import Field

from schemas.settings.base import Section


class TrainingSettings(Section):
    seed: int = Field(0, ge=0, lt=2**32, description="The same files and seed give the same weights.")
    anchor_objects: int = Field(1000, ge=1, description="The most objects of each regime to take residuals from.")
    anchor_epochs: int = Field(150, ge=1, description="Passes of the Anchor AE over those residuals.")
    anomalous_share: float = Field(
        0.015, gt=0, lt=0.5, description="The share of sets with no burn that the Anchor AE's threshold flags."
    )
    channels: Literal["course", "compressed", "paper"] = Field(
        "course",
        description="What PairWatch reads. `course` trains its verdict. The others train its paper's hourly form, "
        "which then gives the scores: on the paper's three channels, or `compressed` on five with a logarithmic scale.",
    )
    verdict_steps: int = Field(
        3000, ge=10, description="Batches that the verdict learns from. With many more, it learns its pairs by heart."
    )
    grafts: int = Field(80_000, ge=10, le=1_000_000, description="Approaches that are grafted onto real pairs for it.")
    pairs: Literal["encounters", "neighbors"] = Field(
        "encounters",
        description="What the hourly form learns as normal: slow, close `encounters`, or `neighbors` at any distance, "
        "as in its paper's scan.",
    )
    approaches: int = Field(
        600, ge=0, le=10_000, description="Simulated approaches that it learns to score high. The paper has 0."
    )
    pair_windows: int = Field(4000, ge=1, le=100_000, description="Its most windows. A quarter are for calibration.")
    pair_epochs: int = Field(4, ge=1, description="Its passes over those windows.")
