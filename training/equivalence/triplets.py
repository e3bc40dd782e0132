"""Word triplets from the lexicons: a spelling, another of its meaning, and one of a rival."""

import numpy as np

from training.words import spellings

_ROLES = (
    *("accessory", "brand", "colour", "condition", "edition", "flavour", "form", "format"),
    *("formula", "gender", "number", "platform", "size", "tier", "word"),
)


def draw_triplets(count: int, random: np.random.Generator) -> list[tuple[str, str, str]]:
    roles = [list(spellings()[role].values()) for role in _ROLES]
    choices = [
        (meanings, own, spelling)
        for meanings in roles
        for own, words in enumerate(meanings)
        for spelling in words[1:]
    ]
    triplets = []
    for choice in random.integers(len(choices), size=count):
        meanings, own, spelling = choices[choice]
        rivals = meanings[(own + random.integers(1, len(meanings))) % len(meanings)]
        triplets.append((spelling, meanings[own][0], rivals[0]))
    return triplets
