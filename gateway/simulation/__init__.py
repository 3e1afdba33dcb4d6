"""Simulated devices that talk to a real broker, for the demo, tests and benchmarks."""
