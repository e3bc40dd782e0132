import tempfile

import numpy as np
import pytensor.tensor as pt

from training.backend import compile_step, parameter


def test_compiling_leaves_no_temporary_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    given, total = pt.scalar(), parameter(np.zeros(()), "total")
    step = compile_step([given], total, [(total, total + given)], "cpu")
    assert [step(2), step(3)] == [0, 2]
    assert list(tmp_path.iterdir()) == []
