"""Benchmarks. Run them with `python -m experiments.benchmarks [TOPIC ...]`."""
