"""A fake `wsl.exe` and `wslpath` that run real bash. `install.install_wsl` writes them."""
