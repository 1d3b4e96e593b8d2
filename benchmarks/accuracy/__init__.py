"""How many described breaking changes the gate catches."""
