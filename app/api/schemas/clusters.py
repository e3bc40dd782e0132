"""Clusters in requests and answers."""

from typing_extensions import TypedDict

from app.api.schemas.products import ProductBody, product_body
from app.storage.clusters import StoredCluster


class ClusterBody(TypedDict):
    """A cluster. An ended one has no name or products, and `merged_into` may name its successor."""

    id: int
    name: str | None
    products: list[ProductBody]
    merged_into: int | None


def cluster_body(cluster: StoredCluster) -> ClusterBody:
    return {
        "id": cluster.id,
        "name": cluster.name,
        "products": list(map(product_body, cluster.listings)),
        "merged_into": cluster.merged_into,
    }
