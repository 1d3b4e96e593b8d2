"""What dshrig adds to pytest."""
