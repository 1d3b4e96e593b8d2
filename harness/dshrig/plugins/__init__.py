"""Read, pack and install the plugins under test."""
