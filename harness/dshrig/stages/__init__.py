"""What is done to a host after it has started. A stage is a package here, with a `plan.py`."""
