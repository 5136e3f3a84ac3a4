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
    pairs: Literal["encounters", "neighbors"] = Field(
        "encounters",
        description="What PairWatch learns as normal: slow, close `encounters`, or `neighbors` at any distance, "
        "as in its paper's scan.",
    )
    channels: Literal["compressed", "paper"] = Field(
        "compressed",
        description="`compressed`: range, range rate, speed, plane angle and drift on a logarithmic scale. "
        "`paper`: the middle three, on a linear scale.",
    )
    approaches: int = Field(
        600, ge=0, le=10_000, description="Simulated approaches that PairWatch learns to score high. The paper has 0."
    )
    pair_windows: int = Field(4000, ge=1, le=100_000, description="The most windows. A quarter are for calibration.")
    pair_epochs: int = Field(4, ge=1, description="Passes of PairWatch over its windows.")
