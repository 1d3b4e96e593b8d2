"""Follow what plugin code takes from its host and what it then does, and compare the hosts."""
