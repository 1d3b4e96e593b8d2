"""A small supervisor, and one fault at a time: proof that the supervisor suite can pass and can fail."""
