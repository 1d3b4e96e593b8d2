"""The settings and the stored conversations of the user's own DSH home."""
