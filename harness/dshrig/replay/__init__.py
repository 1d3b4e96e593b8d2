"""Run requirement suites, and replay the host contracts on a build of DSH."""
