"""`python -m dshrig`."""

from dshrig.cli import main

main()
