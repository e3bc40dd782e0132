"""The API image's health check. It asks directly, since a proxy setting would mislead urllib."""

import os
import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("SAMESKU_PORT") or 8000), timeout=8)
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status != 200)
