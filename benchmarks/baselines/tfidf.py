"""The TF-IDF that pairs and catalogues are both compared with."""

from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer


def character_grams(**options: Any) -> Any:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, **options)
