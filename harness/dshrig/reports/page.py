"""Print lines of untrusted text, wrapped between words so that paths and names stay whole."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from dshrig.reports.inert import encodable, visible, without_ci_commands

MAX_WIDTH = 120
MAX_CHARACTERS = 800
MAX_LINES = 8


class Page:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._width = min(console.width, MAX_WIDTH)

    def line(self, *parts: tuple[str, str]) -> None:
        """Print (text, style) parts as one line, however long, so that it can be clicked and searched."""
        texts = [(self._showable(text).replace("\n", " "), style) for text, style in parts]
        plain = "".join(text for text, _ in texts)
        defused = without_ci_commands(plain)
        self._console.print(Text.assemble(*texts) if defused == plain else Text(defused), soft_wrap=True)

    def paragraph(self, lead: str, text: str, style: str = "", lead_style: str = "") -> None:
        """Print `text` after `lead`, with later lines indented to match."""
        for row in _wrapped(self._showable(text.strip()), self._width - len(lead)):
            shown = without_ci_commands(lead + row)
            line = Text.assemble((shown[: len(lead)], lead_style), (shown[len(lead) :], style))
            self._console.print(line, soft_wrap=True)
            lead = " " * len(lead)

    def _showable(self, text: str) -> str:
        kept = "\n".join(text[:MAX_CHARACTERS].split("\n")[:MAX_LINES])
        if kept != text:
            kept += f" ... ({len(text) - len(kept)} more characters in --json)"
        return encodable(visible(kept), self._console.encoding)


def _wrapped(text: str, width: int) -> Iterator[str]:
    for line in text.split("\n"):
        row = ""
        for word in line.split():
            if row and cell_len(row) + 1 + cell_len(word) > width:
                yield row
                row = ""
            row = f"{row} {word}" if row else word
        if row:
            yield row
