"""A fault harness: it abuses a real gateway, then compares its history with what the devices received."""
