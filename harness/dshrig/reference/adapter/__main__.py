"""`python -m dshrig.reference.adapter KIT [--project DIR] [--sandbox]`."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from dshrig.errors import DshrigError
from dshrig.reference.adapter.kit_file import read_kit
from dshrig.reference.adapter.run import serve


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve a DSH plugin to an MCP client on stdio.")
    parser.add_argument("kit", type=Path, help="The folder that holds kit.json.")
    parser.add_argument("--project", type=Path, help="The folder that ctx.fs and ctx.shell work in.")
    parser.add_argument("--sandbox", action="store_true", help="No network, and a throwaway home.")
    given = parser.parse_args()
    try:
        with TemporaryDirectory(prefix="dshrig-serve-", ignore_cleanup_errors=True) as temp:
            serve(given.kit, read_kit(given.kit), Path(temp), project=given.project, sandbox=given.sandbox)
    except DshrigError as error:
        sentence = "".join(letter if letter.isprintable() else " " for letter in str(error))
        print(f"dshrig: {sentence}", file=sys.stderr)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
