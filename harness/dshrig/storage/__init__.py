"""dshrig's own folders: the cache, and temp folders."""
