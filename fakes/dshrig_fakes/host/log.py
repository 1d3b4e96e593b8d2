"""`ctx.logger`."""


class Log:
    """Keeps warnings and errors, which are all that a test can read back."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def info(self, message: str, /) -> None:
        pass

    def warn(self, message: str, /) -> None:
        self.lines.append(message)

    def error(self, message: str, /) -> None:
        self.lines.append(message)
