"""What a user may choose when training a translation."""

from typing import Annotated, Literal

from pydantic import Field

from models.settings import KindSettings

Retrieval = Literal["csls", "cosine"]
ModelName = Annotated[str, Field(min_length=1, max_length=64)]


class TranslationSettings(KindSettings, frozen=True):
    source: ModelName | None = Field(None, description="The model whose words are translated.")
    target: ModelName | None = Field(None, description="The model whose words are the answers.")
    orthogonal: bool = Field(True, description="Only rotate. Otherwise, plain least squares.")
    retrieval: Retrieval = "csls"
    epochs: int = Field(
        1, ge=1, le=50, description="Each after the first adds the pairs that the map is sure of."
    )
    max_words: int = Field(30_000, ge=2, le=200_000, description="The commonest of each table.")
