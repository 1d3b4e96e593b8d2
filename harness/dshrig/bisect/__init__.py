"""Find the release or commit of DSH at which something breaks."""
