"""One recipe a module: a docstring that says what it does, and `mend(job)`, which yields edits or nothing."""
