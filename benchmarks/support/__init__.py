"""The servers, callers, samples and scores that the benchmarks share."""
