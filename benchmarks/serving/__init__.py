"""What the benchmarks `load`, `throughput` and `replicas` share."""
