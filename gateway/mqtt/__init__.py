"""The link to the broker, and a broker to embed."""
