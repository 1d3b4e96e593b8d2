"""A transparent stdio supervisor that leaves no process behind.

Every connection pays for the imports on the way to the child's start, which is why pathlib, argparse,
dataclasses and psutil are not among them.
"""
