"""Make English and Spanish word vectors that share one space, for the starter translation."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, groupby

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from models.language.words import accented_words
from models.translation import centred, l2_normalise
from models.version import EmbeddingTable, Floats

Words = Sequence[str]

ENCODER = "sentence-transformers/LaBSE"
# The encoder reads 109 languages, so a word alone is ambiguous: `seda` is also Estonian.
FRAMES = {"en": "buy {}", "es": "comprar {}"}
# How far down a language's frequency list every form is taken, and how far base forms are.
FORM_RANKS = {"en": 10_000, "es": 8_000}
LEMMA_RANKS = {"en": 35_000, "es": 95_000}
DIMENSIONS = 128
# A word moves about halfway to what this many sentences suggest.
_RIDGE = 6
_LISTED_RANKS = 200_000
_WORDS_AT_ONCE = 128
# The encoder guesses at a rare word by its spelling, and would offer `cabrón` for `crab`.
OBSCENE = re.compile(
    r"(cabr[oó]n|ching[ao]|coñazo|cojon|gilipoll|hijoput|jod[aeio]|mierd|pendej|pelotud|bolud)\w*"
    r"|cag(?!uama)\w+|put([ao]s?|ada|ear|ero)|cul(o|ito|er[ao]|iar)|foll(a|ar|ada)|mam(ada|ón)"
    r"|coño|carajo|choch[ao]|huevón|maric(a|ón)|ojete|pajero|pinche|polla|sudaca|tetas?|verga"
)


def choose_words(language: str, needed: set[str], wanted: set[str]) -> list[str]:
    """List a language's words, commonest first.

    `needed` words are always taken, and `wanted` ones if they are words of the language. Rare
    inflections are left out, as they would crowd the candidates.
    """
    from simplemma import is_known, lemmatize
    from wordfreq import top_n_list

    def is_taken(rank: int, word: str) -> bool:
        if not (word.isalpha() and accented_words(word) == [word] and is_known(word, language)):
            return False
        is_lemma = rank < LEMMA_RANKS[language] and lemmatize(word, language) == word
        return is_lemma or rank < FORM_RANKS[language] or word in wanted

    listed = enumerate(top_n_list(language, _LISTED_RANKS))
    taken = [word for rank, word in listed if word in needed or is_taken(rank, word)]
    return [*taken, *sorted(needed.difference(taken))]


def frequent_words(texts: Iterable[str], least: int) -> set[str]:
    counts = Counter(word for text in texts for word in accented_words(text))
    return {word for word, count in counts.items() if count >= least}


def encode_words(words: Sequence[str], language: str) -> Floats:
    """Ask the pretrained encoder for each word's vector, within a shopper's phrase."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    encoder = AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16).eval()
    phrases = [FRAMES[language].format(word) for word in words]
    tokens = AutoTokenizer.from_pretrained(ENCODER)(phrases)["input_ids"]
    vectors = np.empty((len(words), encoder.config.hidden_size), np.float32)

    def length(row: int) -> int:
        return len(tokens[row])

    # Phrases of one length need no padding.
    for _, group in groupby(sorted(range(len(words)), key=length), length):
        rows = np.array(list(group))
        for batch in np.array_split(rows, len(rows) // _WORDS_AT_ONCE + 1):
            with torch.inference_mode():
                encoded = encoder(torch.tensor([tokens[row] for row in batch]))
            vectors[batch] = encoded.pooler_output.float().numpy()
    return vectors


def reduce_together(english: Floats, spanish: Floats) -> list[Floats]:
    """Centre each language, and keep the principal components that they have together."""
    sides = [centred(l2_normalise(vectors)) for vectors in (english, spanish)]
    axes = np.linalg.eigh(sum(side.T @ side for side in sides)).eigenvectors[:, -DIMENSIONS:]
    return [l2_normalise(side @ axes) for side in sides]


def with_lemmas(texts: Iterable[str], language: str) -> list[list[str]]:
    """Tokenise texts, and then again as base forms, so that `socks` also teaches `sock`."""
    from simplemma import lemmatize

    tokenised = list(map(accented_words, texts))
    lemmas = {word: lemmatize(word, language).lower() for word in set(chain(*tokenised))}
    return [*tokenised, *([lemmas[word] for word in words] for words in tokenised)]


def fit_to_sentences(
    source: EmbeddingTable, target: EmbeddingTable, sentences: Iterable[tuple[Words, Words]]
) -> EmbeddingTable:
    """Move the source's vectors so that each sentence's sum comes near to its translation's.

    This is ridge regression, so a word that no sentence has stays where it was.
    """
    ours, theirs = set(source.words), set(target.words)
    known = [(a, b) for a, b in sentences if ours.issuperset(a) and theirs.issuperset(b)]
    left, right = map(_bags, (source, target), zip(*known, strict=True))
    gram = left.T @ left
    gaps = (left.T @ right) @ target.vectors - gram @ source.vectors
    system = gram + _RIDGE * sparse.identity(len(ours), np.float32)
    jacobi = sparse.diags(1 / system.diagonal())
    moves = np.column_stack([cg(system, gap, rtol=1e-4, M=jacobi)[0] for gap in gaps.T])
    return EmbeddingTable(source.words, l2_normalise(source.vectors + moves))


def _bags(table: EmbeddingTable, sentences: Sequence[Words]) -> sparse.csr_array:
    """Count each sentence's words, in a row for the sentence and a column for each word."""
    rows = {word: row for row, word in enumerate(table.words)}
    columns = [rows[word] for words in sentences for word in words]
    starts = np.cumsum([0, *map(len, sentences)])
    shape = (len(sentences), len(rows))
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape)
