"""A small, regular corpus of product names that any model can learn in a moment."""

from itertools import product

LINES = {"acme": "rocket", "zenith": "comet", "orbit": "galaxy", "nimbus": "cloud"}
THINGS = ["kettle", "toaster", "blender", "mixer", "heater", "iron"]
COLOURS = ["black", "white", "red", "blue", "green"]

NAMES = [
    f"{brand} {line} {thing} {size} litres {colour}"
    for (brand, line), thing, size, colour in product(LINES.items(), THINGS, "1234", COLOURS)
]
