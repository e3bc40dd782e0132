"""A user's program on the generated client. It runs in the generator's own environment."""

import importlib
import pkgutil
import sys
import time
from io import BytesIO

import generated
from generated import models
from generated.api.administration import export_version, import_version
from generated.api.catalogues import (
    dedupe_catalog,
    get_product,
    import_products,
    link_offers,
    put_products,
    search_catalog,
    search_catalog_batch,
)
from generated.api.jobs import get_job, get_job_report, get_job_result
from generated.api.matching import match_batch, match_pair
from generated.types import File

client = generated.AuthenticatedClient(sys.argv[1], sys.argv[2], raise_on_unexpected_status=True)


def finished(job):
    while not job.finished_at:
        time.sleep(0.1)
        job = get_job.sync(job.id, client=client)
    assert job.state is models.JobState.SUCCEEDED, job
    return job


def table(text):
    return File(BytesIO(text.encode()), "table.csv")


for module in pkgutil.walk_packages(generated.__path__, "generated."):
    importlib.import_module(module.name)

# Matching.
pair = {"left": "iPhone 5 Black", "right": models.ProductFields(name="iPhone 5 White")}
verdict = match_pair.sync(client=client, body=models.MatchRequest(**pair, explain=True))
assert [conflict.kind for conflict in verdict.conflicts] == [models.ConflictKind.COLOUR]
lenient = models.BatchRequest(pairs=[models.Pair(**pair)], ignore=[models.ConflictKind.COLOUR])
assert match_batch.sync(client=client, body=lenient).results[0].match

# Importing.
feed = table("id,Ware\n1,Apple iPhone 5 Black\n2,Apple iPhone 5 White\n")
form = models.ImportForm(file=feed, column=["name=Ware"], source="own")
assert finished(import_products.sync("shop", client=client, body=form)).result["added"] == 2
kettle = models.CatalogProduct(id="a/b #3", name="Fenwold KT-110 Kettle", price=19.99)
assert put_products.sync("shop", client=client, body=models.PutRequest(products=[kettle])).added
assert get_product.sync("shop", kettle.id, client=client).price == 19.99

# Searching, and its errors.
query = models.SearchRequest(product="Apple iPhone Five Blk")
assert search_catalog.sync("shop", client=client, body=query).results[0].id == "1"
assert search_catalog.sync("shpo", client=client, body=query).code == "unknown_catalog"
batch = models.SearchBatchRequest(products=["kettle KT110", ""], on_error=models.OnError.REPORT)
found, failed = search_catalog_batch.sync("shop", client=client, body=batch).searches
assert (found.results[0].id, type(failed)) == (kettle.id, models.FailedItem)

# Jobs with a form, with no body, and with a file as their result.
offers = models.LinkForm(file=table("name\nApple iPhone 5 wht\n"), precision=0.9)
link = finished(link_offers.sync("shop", client=client, body=offers))
assert b"Apple iPhone 5 White" in get_job_result.sync(link.id, client=client).payload.read()
dedupe = finished(dedupe_catalog.sync("shop", client=client))
assert get_job_report.sync(dedupe.id, client=client).task == "dedupe"

# A binary file, there and back.
bundle = export_version.sync("context", 1, client=client)
upload = models.BundleUpload(file=File(bundle.payload, "context.samesku"))
assert import_version.sync("copy", client=client, body=upload).version == 1
