"""A run's isolated context, its scoped tools, and what drives them."""
