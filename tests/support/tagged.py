"""A shop's titles with its own tags."""

from itertools import product

BRANDS = ["Zorblax", "Quenta", "Vexo Labs", "Norrvik", "Plimbo", "Okado"]
THINGS = ["kettle", "desk lamp", "toaster", "phone case", "blender"]
COLOURS = ["black", "red", "sky blue", "white"]


def span(label, words):
    return [(word, f"{'I' if n else 'B'}-{label}") for n, word in enumerate(words.split())]


def title(brand, thing, colour, order):
    brand, colour = span("BRAND", brand), span("COLOUR", colour)
    thing = [(word, "O") for word in thing.split()]
    return [*brand, *thing, *colour] if order else [*colour, *thing, ("by", "O"), *brand]


TITLES = [title(*parts) for parts in product(BRANDS, THINGS, COLOURS, (0, 1))]
CONLL = "".join("".join(f"{word}\t{tag}\n" for word, tag in rows) + "\n" for rows in TITLES)
