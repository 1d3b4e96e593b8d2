"""Find the release, the commit or the range of hosts: bisection and the matrix."""
