"""A DSH host in pure Python. It follows the releases in `lines.py`."""
