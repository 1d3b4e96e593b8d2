"""A small DSH-to-MCP adapter and its faults, which prove the kernel suite.

`node MAIN PLUGIN CONFIG HINTS [FAULT...]` serves a plugin that imports no DSH package. It shares no code with
the reference, and starts in a fraction of its time.
"""

from pathlib import Path

MAIN = Path(__file__).with_name("main.mjs")
