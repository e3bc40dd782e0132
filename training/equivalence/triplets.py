"""Word triplets from the lexicons: a spelling, another of its meaning, and one of a rival."""

import numpy as np

from training.spellings import spellings

_ROLES = (
    *("accessory", "brand", "colour", "condition", "edition", "flavour", "form", "format"),
    *("formula", "gender", "goods", "number", "platform", "size", "tier", "word"),
)


def draw_triplets(count: int, random: np.random.Generator) -> list[tuple[str, str, str]]:
    """A meaning's first spellings are its commonest, so they are drawn most and end up nearest."""
    roles = [list(spellings()[role].values()) for role in _ROLES]
    choices = [
        (meanings, own, rank)
        for meanings in roles
        for own, words in enumerate(meanings)
        for rank in range(1, len(words))
    ]
    odds = np.array([len(meanings[own]) ** 0.5 / rank for meanings, own, rank in choices])
    triplets = []
    for choice in random.choice(len(choices), size=count, p=odds / odds.sum()):
        meanings, own, rank = choices[choice]
        rivals = meanings[(own + random.integers(1, len(meanings))) % len(meanings)]
        triplets.append((meanings[own][rank], meanings[own][0], rivals[0]))
    return triplets
