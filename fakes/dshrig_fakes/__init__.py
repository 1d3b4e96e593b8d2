"""Stand-ins for what a plugin talks to."""
