"""What the shops' exports share: inherited cells, and options that become attributes."""

import json
from collections.abc import Iterable, Sequence

from models.files import cells as parse
from models.files.columns import Column
from models.files.formats.grid import Cells
from models.files.headings import field_of
from models.files.layout import as_attributes
from models.files.scratch import DiskMap
from models.product import Product

Options = list[tuple[str, str]]


class Parents:
    """What variants inherit, by their parent's key. Rows may come in any order."""

    def __init__(self, store: DiskMap, inherited: Iterable[Column | None]) -> None:
        self._store = store
        self._indices = [column.index for column in inherited if column]

    def add(self, key: str, cells: Cells, options: Sequence[tuple[str, str]] = ()) -> None:
        shared = [cells[index] for index in self._indices]
        self._store.add(f"parent {key}", json.dumps([shared, options]))

    def inherit(self, key: str, cells: Cells) -> tuple[Cells, Options]:
        """The row with its blank cells taken from the parent, and the parent's own options."""
        parent = key and self._store.get(f"parent {key}")
        if not parent:
            return cells, []
        shared, options = json.loads(parent)
        filled = cells.copy()
        for index, cell in zip(self._indices, shared, strict=True):
            filled[index] = filled[index] or cell
        return filled, options

    def note_variant(self, key: str) -> None:
        self._store.add(f"variant {key}", 1)

    def has_variant(self, key: str) -> bool:
        return self._store.get(f"variant {key}") is not None


def read_options(cells: Cells, columns: Sequence[tuple[Column, Column]]) -> Options:
    return [
        (cells[name.index] or f"option {position}", cells[value.index])
        for position, (name, value) in enumerate(columns, start=1)
        if cells[value.index]
    ]


def with_options(product: Product, options: Options) -> Product:
    """Shops keep a brand, part number or barcode as an option when they have no field for it."""
    attributes: list[tuple[str, str | None]] = list(product.attributes)
    for name, value in options:
        match field_of(name):
            case "brand":
                product = product._replace(brand=product.brand or parse.text(value))
            case "mpn":
                product = product._replace(mpn=product.mpn or parse.code(value))
            case "gtin":
                product = product._replace(gtins=product.gtins or tuple(parse.barcodes(value)))
            case _:
                attributes.append((name, parse.text(value)))
    return product._replace(attributes=as_attributes(attributes))


def named_with(product: Product, values: Iterable[str]) -> Product:
    suffix = ", ".join(values)
    return product._replace(name=parse.name(f"{product.name} - {suffix}")) if suffix else product
