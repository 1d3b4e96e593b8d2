"""DSH bundles that run a Python plugin over the bridge."""
