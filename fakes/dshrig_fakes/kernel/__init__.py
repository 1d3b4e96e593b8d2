"""A fake Wolfram kernel that speaks MCP as AgentTools 2.2 does. `launch.install_kernel` writes one."""

ARGUMENTS = (
    "-run",
    'PacletSymbol["Wolfram/AgentTools","Wolfram`AgentTools`StartMCPServer"][]',
    "-noinit",
    "-noprompt",
)
