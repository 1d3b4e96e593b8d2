"""Opens the web UI in a headless browser, to see the half of each plugin that runs there."""
