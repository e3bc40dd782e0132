"""The Docker files pass their linter, and give the build all that the package is made from."""

import subprocess
import tomllib

from tests.deployments.dockerfile import DOCKERFILE, ROOT, context_entries


def test_hadolint_finds_nothing(tools):
    subprocess.run([tools / "hadolint", "--failure-threshold", "style", DOCKERFILE], check=True)


def test_the_build_context_holds_every_package_of_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    assert set(packages) <= set(context_entries())
