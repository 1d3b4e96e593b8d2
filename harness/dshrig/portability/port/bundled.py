"""The packages in a standalone folder, and the platform that they tie a wheel to."""

import re
from collections.abc import Iterator

from packaging import tags

from dshrig.inputs.manifest import Manifest, parse_manifest

_MANIFEST = re.compile(r"((?:.*/)?node_modules/(?:@[^/]+/)?[^/@]+/)package\.json")
# ELF, and Mach-O: of either width, or for several processors, where a Java class has a greater number.
_NATIVE = re.compile(rb"\x7fELF|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe\0\0\0[\x01-\x1f]")


def packages(files: dict[str, bytes]) -> Iterator[tuple[str, Manifest]]:
    """Each with the prefix of its files."""
    for path, content in files.items():
        if match := _MANIFEST.fullmatch(path):
            yield match[1], parse_manifest(content, path)


def platform_tag(files: dict[str, bytes]) -> str:
    # A package for one processor was chosen for this machine, whatever it holds.
    if any(map(_is_native, files.values())) or any(each.get("cpu") for _, each in packages(files)):
        # Unlike a bare `linux_`, the others tell glibc from musl.
        return min(tags.platform_tags(), key=lambda tag: tag.startswith("linux_"))
    return "any"


def _is_native(content: bytes) -> bool:
    windows_header = int.from_bytes(content[60:64], "little")
    is_for_windows = content[:2] == b"MZ" and content.startswith(b"PE\0\0", windows_header)
    return is_for_windows or _NATIVE.match(content) is not None
