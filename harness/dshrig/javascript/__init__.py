"""Read JavaScript modules without running them."""
