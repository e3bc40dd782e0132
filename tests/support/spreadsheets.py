"""A real spreadsheet program, LibreOffice Calc, to open what is downloaded."""

import shutil
import subprocess
from tempfile import TemporaryDirectory

import openpyxl
import pytest

SOFFICE = shutil.which("soffice")
needs_calc = pytest.mark.skipif(not SOFFICE, reason="This test needs LibreOffice Calc.")


def saved_by_calc(paths, suffix, folder, csv_options=None):
    """Open each file in Calc and save it as `suffix`. Return the copies, which are in `folder`."""
    with TemporaryDirectory() as profile:
        command = [SOFFICE, "--headless", f"-env:UserInstallation=file://{profile}"]
        command += [f"--infilter=CSV:{csv_options}"] if csv_options else []
        command += ["--convert-to", suffix, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
    return [folder / f"{path.stem}.{suffix.partition(':')[0]}" for path in paths]


def cells_of(workbook):
    """Give the rows of values, and the formulas among them."""
    rows = list(openpyxl.load_workbook(workbook).active.iter_rows())
    formulas = [cell.value for row in rows for cell in row if cell.data_type == "f"]
    return [[cell.value for cell in row] for row in rows], formulas
