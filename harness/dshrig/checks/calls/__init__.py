"""Use what each plugin contributes on the host, with no configuration."""
