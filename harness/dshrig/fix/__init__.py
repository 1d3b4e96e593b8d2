"""`dshrig fix`: mend what is mechanical, and offer only what the gate has proven."""
