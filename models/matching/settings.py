"""What a user may choose when training a matcher. Checking these needs no PyTensor."""

from pydantic import Field

from models.settings import Epochs, LoopSettings, Rate


class TrainingSettings(LoopSettings, frozen=True):
    epochs: Epochs = 8
    learning_rate: Rate = 0.006
    target_precision: float = Field(
        0.95, ge=0.5, le=1, description="Scores that fall short of this precision go to review."
    )
    dimensions: int = Field(
        48, ge=2, le=512, description="The length of a word vector, when starting from nothing."
    )


class AveragedSettings(TrainingSettings, frozen=True):
    learning_rate: Rate = 0.3
