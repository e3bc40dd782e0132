"""The shapes of requests and answers. They need pydantic only, so commands use them too."""
