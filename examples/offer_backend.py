"""A price-comparison backend that takes in shops' offers, and lets Samesku say which item each is.

With Samesku serving, run it from this folder. SAMESKU_URL and SAMESKU_API_KEY name another service.
It checks nobody's identity, so add your own before others can reach it.

    uvicorn offer_backend:app --port 8001
    curl localhost:8001/shops/acme/offers -H 'Content-Type: application/json' \\
         -d '[{"sku": "1", "title": "Fenwold Kettle 1.7 L Black", "price": 29.99}]'
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

import samesku

CATALOG = "offers"


class Offer(BaseModel):
    sku: str
    title: str
    price: float


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    url = os.environ.get("SAMESKU_URL", "http://localhost:8000")
    async with samesku.AsyncClient(url) as app.state.matching:
        yield


def shared_client(request: Request) -> Any:
    return request.app.state.matching


Matching = Annotated[samesku.AsyncClient, Depends(shared_client)]
app = FastAPI(lifespan=lifespan)


@app.exception_handler(samesku.SameskuError)
def explain_failure(_: Request, error: samesku.SameskuError) -> JSONResponse:
    is_callers = isinstance(error, samesku.InvalidInputError | samesku.NotFoundError)
    return JSONResponse({"detail": error.detail}, (error.status or 400) if is_callers else 502)


@app.post("/shops/{shop}/offers")
async def take_offers(shop: str, offers: list[Offer], matching: Matching) -> list[dict[str, Any]]:
    """Give each offer's item. A shop may send its whole list every day."""
    products = [
        # Two shops may use one SKU, so the id has the shop's name too.
        {"id": f"{shop}/{each.sku}", "name": each.title, "price": each.price, "source": shop}
        for each in offers
    ]
    resolved = await matching.resolve(CATALOG, products)
    return [
        {"offer": each.id, "outcome": each.outcome, "item": each.cluster}
        for each in resolved.results
    ]


@app.get("/items/{item}")
async def show_item(item: int, matching: Matching) -> dict[str, Any]:
    """Give an item's prices, cheapest first. An id that was merged away still finds it."""
    cluster = await matching.get_cluster(CATALOG, item)
    return {
        "item": cluster.id,
        "name": cluster.record.name.value if cluster.record else None,
        "prices": [{"shop": each.source, "price": each.price} for each in cluster.prices.offers],
    }


@app.get("/doubts")
async def list_doubts(matching: Matching) -> list[dict[str, str]]:
    """List the held offers, each with its likeliest candidate, for a person to settle."""
    return [
        {
            "offer": pair.left.id,
            "candidate": pair.right.id,
            "question": f"Is {pair.left.name} the same as {pair.right.name}?",
        }
        for pair in await matching.review(CATALOG)
        if pair.held
    ]


@app.post("/doubts")
async def settle_doubt(
    offer: Annotated[str, Body()],
    candidate: Annotated[str, Body()],
    same: Annotated[bool, Body()],
    matching: Matching,
) -> dict[str, int | None]:
    """Record the person's answer, and give the item that the offer now belongs to."""
    await matching.give_feedback({"id": offer}, {"id": candidate}, match=same, catalog=CATALOG)
    return {"item": (await matching.get_product(CATALOG, offer)).cluster}
