"""Every figure in the docs comes from a module here: `python -m windowsmith.benchmarks.NAME` in a checkout."""
