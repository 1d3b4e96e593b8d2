"""Requirements for a translator of Windows paths in bash commands."""
