"""The process that confines a program on Linux, and then becomes it.

Every trial pays for what this package imports, which is why it does without pathlib, typing and json.
"""
