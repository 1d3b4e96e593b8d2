"""Gate a DeepSeek Harness upgrade by running plugins on real hosts."""
