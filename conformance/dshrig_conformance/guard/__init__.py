"""The requirements of a destructive-command guard that speaks `--jsonl`."""
