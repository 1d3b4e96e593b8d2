"""`python -m dshrig.reference.adapter KIT [--project DIR] [--sandbox]`."""

from pathlib import Path

from dshrig.reference.adapter.command import serve_or_exit, server_parser
from dshrig.reference.adapter.served_plugin import read_served

if __name__ == "__main__":
    parser = server_parser()
    parser.add_argument("folder", metavar="KIT", type=Path, help="The folder that holds kit.json.")
    given = parser.parse_args()
    serve_or_exit(lambda: (given.folder, read_served(given.folder)), given)
