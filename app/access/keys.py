"""Telling what a presented secret is worth."""

import hashlib
import hmac
import re

from app.access.policy import Access
from app.access.token import admin_token
from app.settings import Settings
from models.errors import InvalidInputError

KEY_PARAMETER = "api_key"

_KEY = re.compile(r"""(?P<key>[^\s:"'\[\]]+)(?P<read_only>:(ro|read|read-?only))?""")


class Keyring:
    def __init__(self, settings: Settings) -> None:
        keys = parse_keys(settings.api_keys.get_secret_value()) if settings.api_keys else []
        secrets = [*keys, (admin_token(settings), Access.ADMIN)]
        self._digests = [(_digest(secret.encode()), access) for secret, access in secrets]
        self.anonymous = Access.NONE if keys else Access.WRITE

    def access_of(self, authorization: str) -> Access:
        scheme, _, secret = authorization.partition(" ")
        is_bearer = scheme.lower() == "bearer"
        return self._access(secret.encode("latin-1").strip()) if is_bearer else Access.NONE

    def is_api_key(self, secret: str) -> bool:
        return self._access(secret.encode()) in (Access.READ, Access.WRITE)

    def _access(self, secret: bytes) -> Access:
        """Digests hide a secret's length, and every one is compared, so timing tells nothing."""
        given = _digest(secret)
        found = [access for digest, access in self._digests if hmac.compare_digest(digest, given)]
        return max(found, default=Access.NONE)


def parse_keys(setting: str) -> list[tuple[str, Access]]:
    """A setting that yields no key is refused, since ignoring it would leave the service open."""
    keys = []
    for number, entry in enumerate(setting.strip(", \n").split(","), 1):
        if not (found := _KEY.fullmatch(entry.strip())):
            raise InvalidInputError(
                f"SAMESKU_API_KEYS is not valid at key {number}. Write KEY, or KEY:ro for one that "
                "is read-only, with commas between them and no spaces, quotes or brackets inside.",
                code="invalid_setting",
            )
        keys.append((found["key"], Access.READ if found["read_only"] else Access.WRITE))
    return keys


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()
