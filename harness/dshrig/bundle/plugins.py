"""The Python plugins that a launcher can ask for. Bundles store these names, so they never change."""

BUNDLES = {
    "wsl": "Run Linux commands through wsl.exe",
    "wolfram": "A Wolfram kernel as an MCP server, under a supervisor and a permission policy",
}
MODULES = {
    "wsl": "dshrig.reference.wsl.plugin",
    "wolfram": "dshrig.reference.wolfram.plugin",
    "wolfram-row": "dshrig.reference.wolfram.row",
}
