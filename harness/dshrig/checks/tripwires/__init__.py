"""Watch the members that the target has lost, and see which plugin reads one."""
