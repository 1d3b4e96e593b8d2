"""Obtain, cache and describe a real DSH build."""
