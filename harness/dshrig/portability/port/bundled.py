"""What a wheel has to say about the packages in its kit: their licences and their platform."""

import re
from collections.abc import Iterator

from packaging import tags

from dshrig.manifest import Manifest, parse_manifest
from dshrig.reports.inert import one_line

_MANIFEST = re.compile(r"((?:.*/)?node_modules/(?:@[^/]+/)?[^/@]+/)package\.json")
_LICENCE_FILE = re.compile(
    r"(?i)((un)?licen[cs]e|copying|notice|third[-_]party)[^/]*(?<!js)(?<!\.ts)|licen[cs]es/.+"
)
# ELF, and Mach-O of either width or for several processors.
_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0")


def licences(files: dict[str, bytes]) -> bytes:
    sections = set()
    for folder, manifest in _packages(files):
        declared = manifest.string("license") or manifest.get("license", "type") or "no licence declared"
        texts = [
            files[path].decode("utf-8-sig", errors="replace").strip()
            for path in sorted(files)
            if path.startswith(folder) and _LICENCE_FILE.fullmatch(path, len(folder))
        ]
        title = one_line(f"{manifest.name} {manifest.version} ({declared})")
        sections.add("\n\n".join([f"== {title}", *(texts or ["The package holds no licence text."])]))
    return ("\n\n".join(sorted(sections)) + "\n").encode()


def platform_tag(files: dict[str, bytes]) -> str:
    # A package for one processor was chosen for this machine, whatever it holds.
    if any(map(_is_native, files.values())) or any(each.get("cpu") for _, each in _packages(files)):
        # Unlike a bare `linux_`, the others tell glibc from musl.
        return min(tags.platform_tags(), key=lambda tag: tag.startswith("linux_"))
    return "any"


def _packages(files: dict[str, bytes]) -> Iterator[tuple[str, Manifest]]:
    for path, content in files.items():
        if match := _MANIFEST.fullmatch(path):
            yield match[1], parse_manifest(content, path)


def _is_native(content: bytes) -> bool:
    windows_header = int.from_bytes(content[60:64], "little")
    return content.startswith(_NATIVE) or (
        content[:2] == b"MZ" and content.startswith(b"PE\0\0", windows_header)
    )
