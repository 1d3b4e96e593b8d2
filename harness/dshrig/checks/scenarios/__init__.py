"""The tool calls, routes and turns that `dshrig.toml` names."""
