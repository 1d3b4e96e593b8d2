"""Decide which trials to run, and turn their findings into verdicts."""
