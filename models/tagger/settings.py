"""What a user may choose when training a tagger."""

from typing import Self

from pydantic import Field

from models.language.settings import Width
from models.settings import Epochs, LoopSettings, Rate


class TaggerSettings(LoopSettings, frozen=True):
    epochs: Epochs = 10
    patience: int = Field(5, ge=1, le=100, description="Stop after this many that do not help.")
    learning_rate: Rate = 0.004
    keep_tasks: bool | None = Field(
        None, description="Keep the starter's other tasks. By default, under the name `tagger`."
    )
    dimensions: Width = Field(50, description="Of a word vector, when starting from scratch.")
    hidden: Width = Field(96, description="Units in a layer, unless the starter's are taken.")
    min_count: int = Field(2, ge=1, le=10**9, description="A rarer word gets no new row.")
    max_words: int = Field(50_000, ge=2, le=1_000_000, description="The most new rows.")
    batch_size: int = Field(384, ge=64, le=16_384, description="Tokens a step for each task.")
    epoch_tokens: int = Field(
        400_000, ge=1000, le=10**9, description="An epoch takes at most this many of a task."
    )
    dropout: float = Field(0.15, ge=0, le=0.9)
    table_pace: float = Field(8, gt=0, le=10_000, description="The tables' share of the rate.")
    ranking: float = Field(0.5, ge=0, le=100, description="The weight of the ranking loss.")

    def for_name(self, name: str) -> Self:
        """Callers of the default model count on all its tasks. Another name has no such callers."""
        keeps = name == "tagger" if self.keep_tasks is None else self.keep_tasks
        return self.model_copy(update={"keep_tasks": keeps})
