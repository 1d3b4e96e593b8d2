"""Suites that users run against any host or implementation."""
