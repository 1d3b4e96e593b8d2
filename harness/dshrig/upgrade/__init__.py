"""`gate --plan`: what to change in a profile so that it works on the target."""
