"""The admin token: the one that is set, or else one kept in a file that only its owner can read."""

import os
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock

from app.settings import Settings
from models.errors import InvalidInputError


def admin_token(settings: Settings) -> str:
    if settings.admin_token:
        return _checked(settings.admin_token.get_secret_value(), "SAMESKU_ADMIN_TOKEN")
    path = token_file(settings)
    if not path.exists():
        _generate(path)
    return _checked(path.read_text(encoding="utf-8"), f"The admin token in {path}")


def token_file(settings: Settings) -> Path:
    return settings.admin_token_file or settings.home / "admin-token"


def _generate(path: Path) -> None:
    """Processes that start together agree on one token, and none sees it half written."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", mode=0o600):
        if not path.exists():
            handle, draft = tempfile.mkstemp(dir=path.parent)  # Readable by the owner alone.
            with os.fdopen(handle, "w") as file:
                file.write(f"{secrets.token_urlsafe(32)}\n")
            Path(draft).replace(path)


def _checked(token: str, source: str) -> str:
    if not token.strip():
        raise InvalidInputError(
            f"{source} is blank. Remove it to have one generated.", code="invalid_setting"
        )
    return token.strip()
