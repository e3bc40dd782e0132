"""The `samesku` command, also as `python -m samesku`."""

import sys

from samesku._location import SERVICE_FOLDER


def main() -> None:
    sys.path.insert(0, str(SERVICE_FOLDER))  # Before any `app` or `models` of the user's.
    from app.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
