"""The ways in which two listings can conflict. A caller may ignore any of them."""

from typing import Literal, get_args

Kind = Literal[
    "accessory",
    "attribute",
    "brand",
    "bundle",
    "colour",
    "condition",
    "edition",
    "flavour",
    "form",
    "gender",
    "model",
    "pack",
    "quantity",
    "size",
    "storage",
    "tier",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
