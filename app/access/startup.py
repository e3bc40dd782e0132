"""What `samesku serve` checks and says about access before it answers anyone."""

from ipaddress import ip_address

from app.access.keys import Keyring
from app.access.origins import allowed_origins
from app.access.token import token_file
from app.settings import Settings
from models.errors import InvalidInputError


def prepare_access(settings: Settings, address: str) -> str:
    """`address` is the one that the socket is bound to. Gives the message for the operator."""
    if not (settings.api_keys or settings.allow_keyless or ip_address(address).is_loopback):
        raise InvalidInputError(
            f"Listening on {address} with no keys would let anyone who can reach it read and "
            "change your data. Set SAMESKU_API_KEYS, or else SAMESKU_ALLOW_KEYLESS=true.",
            code="keys_required",
        )
    allowed_origins(settings)  # Refuses a bad list.
    Keyring(settings)  # Refuses bad keys, and generates the token at the first start.
    place = "SAMESKU_ADMIN_TOKEN" if settings.admin_token else token_file(settings)
    data = "need an API key" if settings.api_keys else "need no key"
    return f"Data routes {data}. The admin token is in {place}: `samesku admin-token` prints it."
