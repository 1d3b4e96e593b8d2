"""Every plugin on every host."""
