"""The durable queue and its worker. Jobs and their files live in the database alone."""
