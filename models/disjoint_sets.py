"""Union-find: which things a chain of links ties together."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Member = TypeVar("Member", bound=Hashable)


class DisjointSets(Generic[Member]):
    """Whatever has not been joined is a set of its own."""

    def __init__(self) -> None:
        self._parents: dict[Member, Member] = {}

    def find(self, member: Member) -> Member:
        """The member that stands for its whole set."""
        while (parent := self._parents.get(member, member)) != member:
            self._parents[member] = self._parents.get(parent, parent)
            member = parent
        return member

    def join(self, one: Member, other: Member) -> None:
        """What stood for the set of `one` then stands for both."""
        self._parents[self.find(other)] = self.find(one)
