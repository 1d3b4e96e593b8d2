"""`python -m dshrig.reference.adapter KIT [--project DIR] [--sandbox]`."""

from pathlib import Path

from dshrig.reference.adapter.command import serve_or_exit, server_parser
from dshrig.reference.adapter.kit_file import read_kit

if __name__ == "__main__":
    parser = server_parser()
    parser.add_argument("kit", type=Path, help="The folder that holds kit.json.")
    given = parser.parse_args()
    serve_or_exit(lambda: (given.kit, read_kit(given.kit)), given)
