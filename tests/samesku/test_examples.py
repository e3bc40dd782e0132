"""The programs in `examples/` run as they are written."""

import runpy

from samesku._location import INSTALL_FOLDER

EXAMPLES = INSTALL_FOLDER / "examples"


def test_two_price_lists_are_linked(capsys):
    script = runpy.run_path(str(EXAMPLES / "link_price_lists.py"))
    assert list(script["undercut"]["match_id"]) == ["0101", "0201", "0301"]
    assert list(script["undercut"]["stock"]) == [14, 120, 40]
    assert "KETTLE RED" in capsys.readouterr().out.partition("not in our range")[2]
