"""A DSH host in pure Python. It follows 0.1.0-rc.8 and 0.1.1-rc.2."""
