"""Check API keys and the admin token, and tell what access each one grants."""

import hashlib
import hmac
import os
import re
import secrets
import tempfile
from enum import IntEnum
from ipaddress import ip_address
from pathlib import Path

from filelock import FileLock

from app.api.origins import allowed_origins
from app.settings import Settings
from models.errors import InvalidInputError

KEY_PARAMETER = "api_key"

_KEY = re.compile(r"""(?P<key>[^\s:"'\[\]]+)(?P<read_only>:(ro|read|read-?only))?""")


class Access(IntEnum):
    """A level of access. Each includes those below it."""

    NONE = 0
    READ = 1
    WRITE = 2
    ADMIN = 3


class Keyring:
    """The configured secrets. `anonymous` is the access of a caller who sends none."""

    def __init__(self, settings: Settings) -> None:
        keys = parse_keys(settings.api_keys.get_secret_value()) if settings.api_keys else []
        secrets = [*keys, (admin_token(settings), Access.ADMIN)]
        self._digests = [(_digest(secret.encode()), access) for secret, access in secrets]
        self.anonymous = Access.NONE if keys else Access.WRITE

    def access_of(self, authorization: str) -> Access:
        """Give the access that an `Authorization` header proves."""
        scheme, _, secret = authorization.partition(" ")
        is_bearer = scheme.lower() == "bearer"
        return self._access(secret.encode("latin-1").strip()) if is_bearer else Access.NONE

    def is_api_key(self, secret: str) -> bool:
        return self._access(secret.encode()) in (Access.READ, Access.WRITE)

    def _access(self, secret: bytes) -> Access:
        """Look a secret up in constant time: digests hide its length, and all are compared."""
        given = _digest(secret)
        found = [access for digest, access in self._digests if hmac.compare_digest(digest, given)]
        return max(found, default=Access.NONE)


def parse_keys(setting: str) -> list[tuple[str, Access]]:
    """Parse SAMESKU_API_KEYS into keys and their levels.

    A setting that yields no key is refused, since ignoring it would leave the service open.
    """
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


def admin_token(settings: Settings) -> str:
    """Give the configured token, or else the one in its file, which is generated if missing."""
    if settings.admin_token:
        return _require_token(settings.admin_token.get_secret_value(), "SAMESKU_ADMIN_TOKEN")
    path = settings.token_file
    if not path.exists():
        _generate_token_file(path)
    return _require_token(path.read_text(encoding="utf-8"), f"The admin token in {path}")


def _generate_token_file(path: Path) -> None:
    """Write a new token that only the file's owner can read.

    Processes that start together agree on one token, and none sees it half written.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", mode=0o600):
        if not path.exists():
            handle, draft = tempfile.mkstemp(dir=path.parent)  # Readable by the owner alone.
            with os.fdopen(handle, "w") as file:
                file.write(f"{secrets.token_urlsafe(32)}\n")
            Path(draft).replace(path)


def _require_token(token: str, source: str) -> str:
    if not token.strip():
        raise InvalidInputError(
            f"{source} is blank. Remove it to have one generated.", code="invalid_setting"
        )
    return token.strip()


def prepare_access(settings: Settings, address: str) -> str:
    """Check the access settings before serving, and return a message for the operator.

    `address` is the one that the socket is bound to.
    """
    if not (settings.api_keys or settings.allow_keyless or ip_address(address).is_loopback):
        raise InvalidInputError(
            f"Listening on {address} with no keys would let anyone who can reach it read and "
            "change your data. Set SAMESKU_API_KEYS, or else SAMESKU_ALLOW_KEYLESS=true.",
            code="keys_required",
        )
    allowed_origins(settings)  # Refuses a bad list.
    Keyring(settings)  # Refuses bad keys, and generates the token at the first start.
    place = "SAMESKU_ADMIN_TOKEN" if settings.admin_token else settings.token_file
    data = "need an API key" if settings.api_keys else "need no key"
    return f"Data routes {data}. The admin token is in {place}: `samesku admin-token` prints it."
