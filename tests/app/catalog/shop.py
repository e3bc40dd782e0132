"""A caller of one catalogue, for tests."""

import csv
import io

from app.jobs.kinds import JOB_KINDS
from app.jobs.worker import Worker


class Shop:
    def __init__(self, http, name="shop"):
        self.http = http
        self.url = f"/v1/catalogs/{name}"

    @property
    def services(self):
        return self.http.app.state.services

    def call(self, method, path="", body=None, **options):
        answer = self.http.request(method, self.url + path, json=body, **options)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def put(self, *products, **names):
        products += tuple({"id": id, "name": name} for id, name in names.items())
        return self.call("PUT", "/products", {"products": products})

    def resolve(self, *products, dry_run=False, **names):
        products += tuple({"id": id, "name": name} for id, name in names.items())
        return self.call("POST", "/resolve", {"products": products, "dry_run": dry_run})["results"]

    def merge(self, *ids, **fields):
        clusters = self.products("cluster")
        return self.call(
            "POST", "/clusters/merge", {"clusters": [*map(clusters.get, ids)], **fields}
        )

    def split(self, *ids, **fields):
        cluster = self.products("cluster")[ids[0]]
        return self.call("POST", f"/clusters/{cluster}/split", {"products": ids, **fields})

    def undo(self, answer):
        self.call("DELETE", f"/decisions/{answer['decision']['id']}")

    def label(self, left, right, *, match):
        label = {"left": left, "right": right, "match": match, "catalog": self.url.split("/")[-1]}
        return self.http.post("/v1/feedback", json=label).raise_for_status().json()

    def groups(self):
        return sorted(map(sorted, self.clusters().values()))

    def products(self, field="name"):
        found = self.call("GET", "/products", params={"limit": 1000})["products"]
        return {product["id"]: product[field] for product in found}

    def search(self, product, **options):
        return self.call("POST", "/search", {"product": product, **options})

    def found(self, product, **options):
        return [result["id"] for result in self.search(product, **options)["results"]]

    def clusters(self, **params):
        found = self.call("GET", "/clusters", params={"limit": 1000, **params})["clusters"]
        return {each["id"]: {product["id"] for product in each["products"]} for each in found}

    def start(self, route, content, **fields):
        return self.call("POST", f"/{route}", files={"file": ("feed.csv", content)}, data=fields)

    def upload(self, route, content, **fields):
        return self.finish(self.start(route, content, **fields))

    def dedupe(self, **options):
        job = self.finish(self.call("POST", "/dedupe", options))
        assert job["state"] == "succeeded", job
        return job

    def work(self):
        while Worker(self.services, JOB_KINDS).run_next():
            pass

    def finish(self, job):
        self.work()
        return self.http.get(f"/v1/jobs/{job['id']}").json()

    def rows(self, job):
        return read_csv(self.http.get(f"/v1/jobs/{job['id']}/result").text)

    def stored_rows(self, table="catalog_products"):
        with self.services.database.read() as connection:
            return connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))
