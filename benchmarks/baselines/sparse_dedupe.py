"""De-duplicate a CSV of names by sparse TF-IDF search, as string_grouper does.

python -m benchmarks.baselines.sparse_dedupe FILE
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

NEIGHBOURS = 12
THREADS = 2
LEAST_COSINE = 0.8


def main(path: str) -> None:
    with Path(path).open(encoding="utf-8", newline="") as file:
        ids, names = zip(*((row["id"], row["name"]) for row in csv.DictReader(file)), strict=True)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    vectors = grams.fit_transform(names)
    cosines = sp_matmul_topn(vectors, vectors.T.tocsr(), NEIGHBOURS, n_threads=THREADS)
    _, clusters = connected_components(cosines >= LEAST_COSINE, directed=False)
    csv.writer(sys.stdout).writerows(zip(ids, names, clusters.tolist(), strict=True))


if __name__ == "__main__":
    main(sys.argv[1])
