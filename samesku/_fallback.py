"""Let a program import `app.spark.engine` and the like, unless it has packages of those names.

A wheel keeps our four folders in `samesku/_private`, off the import path. It installs this file as
`_samesku_fallback`, whose finder Python asks only when no other has found a module.
"""

import os
import sys

TYPE_CHECKING = False  # Every Python process loads this module, and `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

PACKAGES = ("app", "models", "training", "migrations")
# The documented ones. They are found even if a folder of the user's, such as `training/` with data
# in it, was taken for their parent.
SUBPACKAGES = ("app.spark", "training.autoencoder", "training.starter")


class LastResortFinder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        if name not in PACKAGES and name not in SUBPACKAGES:
            return None
        from importlib.machinery import PathFinder

        root = os.path.join(os.path.dirname(__file__), "samesku", "_private")  # noqa: PTH118, PTH120
        if parent := name.rpartition(".")[0]:
            if getattr(sys.modules[parent], "__file__", None):
                return None  # A package with an `__init__.py` is the user's own.
            sys.modules[parent].__path__.append(root + os.sep + parent)
        if root not in sys.path:
            sys.path.append(root)  # The folders import each other, so the rest must be ours too.
        return PathFinder.find_spec(name, path or [root])


def install() -> None:
    if LastResortFinder not in sys.meta_path:
        sys.meta_path.append(LastResortFinder)
