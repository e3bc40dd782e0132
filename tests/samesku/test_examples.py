"""The programs in `examples/` run as they are written."""

import runpy

from fastapi.testclient import TestClient

from samesku._location import INSTALL_FOLDER

EXAMPLES = INSTALL_FOLDER / "examples"
KETTLE = "Fenwold Electric Kettle 1.7 L"


def test_two_price_lists_are_linked(capsys):
    script = runpy.run_path(str(EXAMPLES / "link_price_lists.py"))
    assert list(script["undercut"]["match_id"]) == ["0101", "0201", "0301"]
    assert list(script["undercut"]["stock"]) == [14, 120, 40]
    assert "KETTLE RED" in capsys.readouterr().out.partition("not in our range")[2]


def test_a_backend_takes_in_offers_and_settles_a_doubt(service, monkeypatch):
    monkeypatch.setenv("SAMESKU_URL", service[0])
    monkeypatch.setenv("SAMESKU_API_KEY", service[1])

    def send(shop, price, *titles):
        offers = [{"sku": str(at), "title": each, "price": price} for at, each in enumerate(titles)]
        return backend.post(f"/shops/{shop}/offers", json=offers)

    with TestClient(runpy.run_path(str(EXAMPLES / "offer_backend.py"))["app"]) as backend:
        black, white = send("acme", 30, f"{KETTLE} Black", f"{KETTLE} White").json()
        [same] = send("bolt", 28, f"{KETTLE.upper()} BLK").json()
        [doubted] = send("core", 29, KETTLE).json()
        assert (white["outcome"], doubted["outcome"]) == ("created", "held")
        assert same == {"offer": "bolt/0", "outcome": "attached", "item": black["item"]}

        [doubt] = backend.get("/doubts").json()
        answer = {"offer": doubt["offer"], "candidate": white["offer"], "same": True}
        assert backend.post("/doubts", json=answer).json() == {"item": white["item"]}
        assert backend.get("/doubts").json() == []
        item = backend.get(f"/items/{doubted['item']}").json()
        assert item["item"] == white["item"] and item["name"].startswith(KETTLE)
        assert item["prices"] == [{"shop": "core", "price": 29}, {"shop": "acme", "price": 30}]
        assert backend.get("/items/999").status_code == 404
        assert send("acme", 30, " ").status_code == 422
