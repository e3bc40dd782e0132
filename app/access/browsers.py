"""Any web page can make a visitor's browser call a service on loopback. These checks tell."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import urlsplit

from app.settings import Settings


def allowed_hosts(settings: Settings) -> list[str]:
    """With keys, a page gains nothing by passing for this service, so any name will do."""
    listed = settings.allowed_hosts or ("*" if settings.api_keys else "")
    public = (settings.public_url and settings.public_url.host) or ""
    names = ["localhost", settings.host, public, *listed.replace(",", " ").split()]
    return [name for name in map(_without_port, names) if name]


def is_allowed_host(host: str, patterns: list[str]) -> bool:
    """Against DNS rebinding, which points a stranger's name here. It cannot forge an address."""
    name = _without_port(host)
    return any(fnmatchcase(name, pattern) for pattern in patterns) or _is_address(name)


def is_cross_site(headers: Mapping[str, str]) -> bool:
    """Programs send neither header. Browsers send at least `Origin` with every post."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def is_link_followed(method: str, headers: Mapping[str, str]) -> bool:
    """The visitor has left the other site, which sees nothing of the answer."""
    return method == "GET" and headers.get("sec-fetch-dest") == "document"


def is_framed(method: str, headers: Mapping[str, str]) -> bool:
    return method == "GET" and headers.get("sec-fetch-dest") == "iframe"


def _without_port(host: str) -> str:
    try:
        return (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
