"""Where `app`, `models`, `training` and `migrations` are: in a wheel, or in a checkout."""

from pathlib import Path

_PRIVATE = Path(__file__).absolute().with_name("_private")
INSTALL_FOLDER = _PRIVATE.parents[1]
SERVICE_FOLDER = _PRIVATE if _PRIVATE.is_dir() else INSTALL_FOLDER
