"""Reference plugins. They know only the seams and process trees."""
