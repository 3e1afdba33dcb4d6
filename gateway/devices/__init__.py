"""The registry, latest state, ordered delivery and evidence."""
