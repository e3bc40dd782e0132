"""Invented shops that sell the same goods under their own names, in their own files."""

import csv
import io
from itertools import product

from tests.support.processes import wait_for

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script> Fenwold Kettle'

BRANDS = ["Fenwold", "Oakhollow", "Lumora", "Brightwater", "Tarnside"]
GOODS = [
    ("KT", "Electric Kettle 1.7 L", "kettle 1700ml"),
    ("BL", "Jug Blender 800 W", "blender 800w"),
    ("SC", "Slow Cooker 3.5 L", "slow cooker 3500 ml"),
    ("DL", "LED Desk Lamp", "desk lamp led"),
]
COLOURS = [("Black", "blk"), ("White", "wht")]


KETTLE, COFFEE = "Fenwold KT-110 Kettle Black", "Café Lumora crème 500 g"
# Each listing's id, name, price and barcode. Barcodes settle all but west's, whatever the model.
MARKET = [
    ("north/007", KETTLE, 33, "4006381333931"),
    ("south/1", "FENWOLD kettle KT110 blk", 20, "4006381333931"),
    ("west/1", KETTLE, 24, None),
    ("north/2", "Fenwold KT-110 Kettle White", 17, "5901234123457"),
    ("south/2", "FENWOLD kettle KT110 wht", 20, "5901234123457"),
    ("north/3", COFFEE, 5, "9780201379624"),
    ("south/3", "=Lumora café crème 500g", 5, "9780201379624"),
    ("north/4", "Tarnside DL-440 Desk Lamp", 90, "0036000291452"),
    ("south/4", "Tarnside desk lamp DL440", 9, "0036000291452"),
    ("west/2", "Bouilloire noire", 26, None),
]


def open_market(service, catalogue):
    """Store and dedupe the `MARKET`. Each listing's SKU is its place in the list, as `LM-0005`."""
    products = [
        {"id": id, "name": name, "price": price, "currency": "EUR", "source": id.split("/")[0]}
        | {"gtins": [gtin] if gtin else [], "metadata": {"sku": f"LM-{at:04}"}}
        for at, (id, name, price, gtin) in enumerate(MARKET)
    ]
    address = f"v1/catalogs/{catalogue}"
    service.http.put(f"{address}/products", json={"products": products}).raise_for_status()
    job = service.http.post(f"{address}/dedupe").json()
    wait_for(lambda: service.http.get(f"v1/jobs/{job['id']}").json()["finished_at"])


def cluster_of(service, catalogue, id):
    return service.http.get(f"v1/catalogs/{catalogue}/products/{id}").json()["cluster"]


def exports():
    """Each file's name and bytes. Listings with the same id are one item."""
    own, other = [["sku", "title", "price"]], [["Artikelnummer", "Ware", "Lager"]]
    for id, (brand, (series, long, short), colours) in enumerate(product(BRANDS, GOODS, COLOURS)):
        code = 110 + 30 * (id // 2)
        own.append([100 + id, f"{brand} {series}-{code} {long} {colours[0]}", f"{19 + id}.99"])
        other.append([100 + id, f"{brand.upper()} {short} {series}{code} {colours[1]}", id % 7])
    # These have no twin, so their nearest neighbour is another item.
    for id, (brand, (series, long, _)) in enumerate(product(BRANDS, GOODS), 500):
        own.append([id, f"{brand} {series}-{id * 7} {long} Red", "24.99"])
    return [_file("northgate.csv", own, ",", "utf-8"), _file("haushalt.csv", other, ";", "utf-16")]


def _file(name, rows, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode(encoding)}
