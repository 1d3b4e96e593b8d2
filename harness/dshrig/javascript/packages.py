"""Find packages the way Node does."""

from pathlib import Path


def find_package(name: str, start: Path, boundary: Path | None = None) -> Path | None:
    """The real folder that `name` means to code in the folder `start`, looking no higher than `boundary`."""
    for folder in (start, *start.parents):
        candidate = folder / "node_modules" / name
        if (candidate / "package.json").is_file():
            return candidate.resolve()
        if folder == boundary:
            break
    return None


def split_specifier(specifier: str) -> tuple[str, str]:
    """`@scope/name/sub` as the package's name and the subpath `./sub`; the subpath `.` where it has none."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join([".", *parts[length:]])
