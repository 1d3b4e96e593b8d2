"""The WSL plugin: tools that run Linux commands through `wsl.exe`."""
