"""Measures the real `gateway serve` process from outside. Run it with `python -m bench`."""
