"""What the dsh-wsl design asks of a WSL-tools plugin as a whole."""
