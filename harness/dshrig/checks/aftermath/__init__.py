"""Dispose of the plugins, and see what they leave behind."""
