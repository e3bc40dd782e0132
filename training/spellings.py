"""The lexicons turned round: from a meaning to the ways of writing it."""

from functools import cache

from models.names.lexicon import lexicon


@cache
def spellings() -> dict[str, dict[str, list[str]]]:
    """By role, then by meaning. English spellings come first."""
    roles: dict[str, dict[str, list[str]]] = {}
    for token in lexicon().words.values():
        roles.setdefault(token.role, {}).setdefault(token.meaning, []).append(token.text)
    return roles
