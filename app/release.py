"""Which release this is."""

from importlib import metadata


def release() -> str:
    try:
        return metadata.version("samesku")
    except metadata.PackageNotFoundError:
        return "0+uninstalled"
