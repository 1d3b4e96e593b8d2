"""Read the files that users write, however they were saved."""
