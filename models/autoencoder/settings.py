"""What a user may choose when training an autoencoder."""

from typing import Literal, Self

from pydantic import Field, model_validator

from models.settings import Epochs, LoopSettings


class AutoencoderSettings(LoopSettings, frozen=True):
    epochs: Epochs = 6
    dimensions: int = Field(48, ge=2, le=512, description="The length of a word's vector.")
    hidden: int = Field(256, ge=2, le=1024, description="The length of a phrase's vector.")
    longest: int = Field(6, ge=2, le=12, description="The most words of a training phrase.")
    structure: Literal["both", "sequence", "greedy"] = Field(
        "both", description="How text that comes without a tree is bracketed."
    )
    batch_size: int = Field(96, ge=8, le=4096, description="Phrases in each step.")
    table_pace: float = Field(2, ge=0, le=1000, description="The table's share of the rate.")
    min_count: int = Field(2, ge=1, le=10**9, description="A rarer word is unknown.")
    max_words: int = Field(50_000, ge=2, le=1_000_000)
    max_phrases: int = Field(500_000, ge=10, le=10**7, description="Of more, a sample is used.")
    start_from: str | None = Field(
        None, max_length=64, description="An autoencoder to go on from, or any model's vectors."
    )

    @model_validator(mode="after")
    def _words_fit_in_nodes(self) -> Self:
        if self.hidden < self.dimensions:
            raise ValueError("`hidden` must be at least `dimensions`")
        return self
