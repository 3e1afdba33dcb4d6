"""What is said about tasks and state, as opposed to instructions for devices."""
