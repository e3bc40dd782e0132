"""Schemathesis hooks that swap most random names for ones that exist, to test more than 404s."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any

from schemathesis import Case, HookContext, Response

from benchmarks.conformance.stock import Stock

STEERED_SHARE = 0.8
# In a body, these name nothing that must exist.
_A_PRODUCTS_OWN = ("name", "id")


class Steering:
    def __init__(self, stock: Stock, seed: int) -> None:
        self._stock = stock
        self._random = Random(seed)
        self._statuses: dict[str, Counter[int]] = defaultdict(Counter)
        self._accepted: dict[tuple[str, str], Any] = {}
        self._route = ""
        self._prepared: dict[str, list[Any]] = {}

    def before_call(self, context: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
        """Swap names in a request.

        A route's first request keeps its model: it is the example, which shows what kind the route
        takes. What was prepared for one route is always named.
        """
        if (route := case.operation.label) != self._route:
            self._route, self._prepared = route, self._stock.prepare(route)
        for fields, name in self._names_in(case):
            is_example = name == "model" and route not in self._statuses
            if name in self._prepared:
                fields[name] = self._random.choice(self._prepared[name])
            elif not is_example and self._random.random() < STEERED_SHARE:
                known = self._random.choice(self._stock.values[name])
                fields[name] = self._random.choice(
                    [known, self._accepted.get((route, name), known)]
                )

    def after_call(self, context: HookContext, case: Case[Any], response: Response) -> None:
        route = case.operation.label
        self._statuses[route][response.status_code // 100] += 1
        if response.status_code >= 300:
            return
        if case.method in ("DELETE", "PUT", "PATCH"):
            self._stock.replenish()
        else:
            self._accepted |= {(route, name): fields[name] for fields, name in self._names_in(case)}

    def summary(self) -> str:
        total = sum(self._statuses.values(), Counter())
        classes = ", ".join(f"{count:,} × {first}xx" for first, count in sorted(total.items()))
        refused = [route for route, counts in self._statuses.items() if not counts[2]]
        return (
            f"{total.total():,} requests to {len(self._statuses)} routes: {classes}. "
            f"Routes that accepted none: {', '.join(refused) or 'none'}."
        )

    def _names_in(self, case: Case[Any]) -> Iterator[tuple[dict[str, Any], str]]:
        for fields in (case.path_parameters, case.query, case.body):
            for name in self._stock.values | self._prepared:
                is_ours = fields is not case.body or name not in _A_PRODUCTS_OWN
                if isinstance(fields, dict) and name in fields and is_ours:
                    yield fields, name
