"""What a stdio supervisor owes its client, its child and every other process, seen from outside."""
