"""A real agent turn against a fake model, and the conversation that it leaves."""
