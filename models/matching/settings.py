"""What a user may choose when training a matcher. Checking these needs no PyTensor."""

from typing import Literal

from pydantic import BaseModel, Field


class TrainingSettings(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    seed: int = Field(
        0, ge=0, lt=2**32, description="The same seed and labels give the same model."
    )
    epochs: int = Field(12, ge=1, le=1000, description="The most passes over the labels.")
    patience: int = Field(3, ge=1, le=100, description="Stop after this many that do not help.")
    learning_rate: float = Field(0.002, gt=0, le=10)
    device: Literal["auto", "cpu", "gpu"] = "auto"
    target_precision: float = Field(
        0.95, ge=0.5, le=1, description="Scores that fall short of this precision go to review."
    )
    dimensions: int = Field(
        48, ge=2, le=512, description="The length of a word vector, when starting from nothing."
    )


class AveragedSettings(TrainingSettings, frozen=True):
    learning_rate: float = Field(0.3, gt=0, le=10)
