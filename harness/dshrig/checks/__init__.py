"""One folder a check: what the probe does to a host, what that shows, and the rules that read it."""
