"""The training settings of the models that learn from text."""

from typing import Annotated, Literal

from pydantic import Field

from models.language.words import Tokeniser
from models.settings import Epochs, KindSettings, LoopSettings, Rate

Width = Annotated[int, Field(ge=2, le=1024)]
Reach = Annotated[int, Field(ge=1, le=20)]


class TextSettings(KindSettings, frozen=True):
    """The vocabulary's settings, which every model of text has."""

    tokeniser: Tokeniser = Field("words", description="`spaces` keeps ready-made tokens as given.")
    min_count: int = Field(2, ge=1, le=10**9, description="A rarer word is unknown.")
    max_words: int = Field(30_000, ge=2, le=1_000_000)


class NgramSettings(TextSettings, frozen=True):
    """The settings of `ngram`."""

    order: int = Field(5, ge=1, le=20)
    prune: int = Field(1, ge=1, le=10**9, description="Drop sequences seen less often than this.")


class NetworkSettings(TextSettings, LoopSettings, frozen=True):
    """The settings that `bengio`, `rnn` and `cw` share."""

    dimensions: Width = 64
    hidden: Width = 128
    batch_size: int = Field(512, ge=16, le=16_384, description="Words in each step.")
    table_pace: float = Field(100, gt=0, le=10_000, description="The table's share of the rate.")


class SoftmaxSettings(NetworkSettings, frozen=True):
    """The settings of the networks that end in a softmax."""

    samples: int = Field(512, ge=16, le=50_000, description="Words that stand in for the softmax.")
    dropout: float = Field(0.2, ge=0, le=0.9)
    weight_decay: float = Field(0.05, ge=0, le=1)
    table_decay: float = Field(10, ge=0, le=1000, description="The L2 penalty on word vectors.")


class BengioSettings(SoftmaxSettings, frozen=True):
    """The settings of `bengio`, the feed-forward network."""

    context: Reach = Field(4, description="How many earlier words the network sees.")
    direct: bool = Field(False, description="Also connect those words straight to the output.")


class RnnSettings(SoftmaxSettings, frozen=True):
    """The settings of `rnn`, the recurrent network."""

    steps: int = Field(16, ge=2, le=128, description="How far back in time gradients flow.")


class CwSettings(NetworkSettings, frozen=True):
    """The settings of `cw`, Collobert and Weston's ranking network."""

    epochs: Epochs = 6
    window: Reach = Field(2, description="Words on each side of the middle one.")
    noise_power: float = Field(
        0, ge=0, le=1, description="Random words are drawn by their counts to this power."
    )


class SkipgramSettings(TextSettings, LoopSettings, frozen=True):
    """The settings of `skipgram`, which also trains CBOW."""

    epochs: Epochs = 5
    learning_rate: Rate = 0.05
    dimensions: Width = 100
    window: Reach = Field(5, description="The most words on each side.")
    negatives: int = Field(5, ge=1, le=50)
    sample: float = Field(1e-3, gt=0, le=1, description="Words commoner than this are thinned.")
    cbow: bool = Field(False, description="Predict a word from the mean of its neighbours.")
    subwords: bool = Field(False, description="Give unknown words vectors from their spelling.")
    engine: Literal["auto", "graph"] = Field(
        "auto", description="`graph` runs the GPU's code on a CPU too, not the faster kernel."
    )
    threads: int = Field(1, ge=1, le=64, description="With more, results vary from run to run.")
