"""Drive a running DSH from Python: the provider of the seams on real hosts."""
