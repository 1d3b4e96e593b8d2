"""The programs that dshrig runs: Node, npm, pnpm, pip and git."""
