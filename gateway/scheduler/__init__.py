"""What is due, claiming it, and recovery."""
