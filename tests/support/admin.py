"""Calling the service as its administrator."""

import csv
import io

TOKEN = "the-admin-token"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def as_admin(make_client, **settings):
    client = make_client(admin_token=TOKEN, **settings)
    client.headers.update(bearer(TOKEN))
    return client


def upload(client, rows, header=("left", "right", "label"), **fields):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    files = {"file": ("labels.csv", text.getvalue())}
    return client.post("/v1/admin/datasets", files=files, data=fields)
