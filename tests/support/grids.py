"""Shops that sell a few lines in every variant, in words that no lexicon knows."""

from itertools import product as cross

from models.product import Listing, Product

GRIDS = {
    "alike colours": ("Tričko|Mikina|Bunda", "Alpina|Cedr|Dunaj", "černá|červená|modrá", "S|M|L"),
    "added word": ("Solvit|Jamora", "vitamin", "B1|B2|B6|B12|D3|K2", "|forte", "30 tbl|60 tbl"),
    "brands": ("Osvit|Lumora|Ledvar", "LED", "E14|E27|GU10|G9", "4W|5W|9W", "827|865"),
    "added phrase": ("Ležaj", "KFS|GAF|NKS", "6000|6001|6200|6201|6202|6300", "|2RS", "|C3"),
}


def grid_names(kind):
    axes = (axis.split("|") for axis in GRIDS[kind])
    return [" ".join(filter(None, words)) for words in cross(*axes)]


def grid(kind, source=None, write=str):
    """An id is the item's number, and then the source."""
    return [
        Listing(f"{item} {source}", Product(write(name)), source)
        for item, name in enumerate(grid_names(kind))
    ]


def item_of(id):
    return id.split()[0]
