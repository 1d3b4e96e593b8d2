"""Scanning a checkout, against merely parsing the files that the scan reads: python -m benchmarks.scan DIR"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from tree_sitter import Parser

from benchmarks.measure import medians, show, timed
from dshrig.javascript.source import LANGUAGES, Source
from dshrig.portability.scan import Rules, scan

RULE_SETS: tuple[Rules, ...] = ("default", "clat-v2")


def compare(checkout: Path, rules: Rules) -> None:
    with patch.object(Source, "__init__", autospec=True, side_effect=Source.__init__) as opened:
        packages = len(scan(checkout, rules).packages)
    paths = [call.args[2] for call in opened.call_args_list]
    files = [(LANGUAGES[path.suffix], path.read_bytes()) for path in paths]
    opened.reset_mock()

    def parse() -> None:
        for language, content in files:
            Parser(language).parse(content)

    works: dict[str, Callable[[], object]] = {"parse": parse, "scan": lambda: scan(checkout, rules)}
    seconds = medians({name: timed(work, time.process_time) for name, work in works.items()}, 3)
    what = f"{rules} rules, {packages} packages, against parsing their {len(files)} files"
    show(what, seconds["scan"] / seconds["parse"], "x", at_most=3)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for rule_set in RULE_SETS:
        compare(Path(sys.argv[1]), rule_set)
