"""What every package may use: errors, progress, threads and the spelling of paths."""
