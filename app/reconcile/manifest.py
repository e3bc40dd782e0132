"""What the service says of itself. OpenRefine reads this once, and keeps it."""

from typing import Any
from urllib.parse import quote, urlencode

from app.access.keys import KEY_PARAMETER
from app.reconcile.entities import PRODUCT_TYPE
from app.reconcile.escapes import escape
from app.reconcile.preview import HEIGHT, WIDTH
from app.release import release
from app.settings import Settings

BATCH_SIZE = 100


def manifest(settings: Settings, root: str, catalog: str, key: str | None) -> dict[str, Any]:
    """OpenRefine sends no header, so each address carries the `key` that the caller's had."""
    service = f"{root}/reconcile/{quote(catalog, safe='')}"
    query = urlencode({KEY_PARAMETER: key}) if key else ""
    signed = f"{KEY_PARAMETER}={escape(key)}&" if key else ""
    page = f"{root}/reconcile/{escape(catalog)}/preview?{signed}id={{{{id}}}}"
    described = {
        "versions": ["0.2"],
        "name": f"Samesku: {catalog}",
        "serviceVersion": release(),
        "documentation": f"{root}/docs",
        "identifierSpace": f"{service}/preview?id=",
        "schemaSpace": "https://schema.org/Product",
        "defaultTypes": [PRODUCT_TYPE],
        "batchSize": min(BATCH_SIZE, settings.max_batch_searches),
        "view": {"url": page},
        "preview": {"url": page, "width": WIDTH, "height": HEIGHT},
        "suggest": {
            what: {"service_url": service, "service_path": f"/suggest/{what}{query and '?'}{query}"}
            for what in ("entity", "property", "type")
        },
    }
    if settings.api_keys:
        described["authentication"] = {"type": "apiKey", "name": KEY_PARAMETER, "in": "query"}
    return described
