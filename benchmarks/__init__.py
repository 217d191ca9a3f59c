"""Each module is one command: python -m benchmarks.NAME. docs/benchmarks.md has the results."""
