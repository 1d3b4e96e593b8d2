"""Which file of a package an import means, by Node's rules for ES modules."""

from pathlib import Path
from typing import Any

from dshrig.inputs.manifest import Manifest
from dshrig.javascript.packages import is_file

_CONDITIONS = ("node", "import", "module-sync", "node-addons", "default")


def package_file(package: Path, manifest: Manifest, subpath: str = ".") -> Path | None:
    """The file behind `subpath`, whether or not it exists. None where `exports` does not offer it."""
    exports = manifest.get("exports")
    if exports is None:
        return _main(package, manifest) if subpath == "." else package / subpath
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    target = _target(exports[subpath]) if subpath in exports else _pattern_target(exports, subpath)
    return package / target if target else None


def _main(package: Path, manifest: Manifest) -> Path:
    main = manifest.string("main") or "index.js"
    candidates = [package / name for name in (main, f"{main}.js", f"{main}/index.js", "index.js")]
    return next((candidate for candidate in candidates if is_file(candidate)), candidates[0])


def _pattern_target(exports: dict[str, Any], subpath: str) -> str | None:
    for pattern in sorted(
        (key for key in exports if "*" in key), key=lambda key: (-key.index("*"), -len(key))
    ):
        head, _, tail = pattern.partition("*")
        if subpath.startswith(head) and subpath.endswith(tail) and len(subpath) >= len(pattern):
            target = _target(exports[pattern])
            return target and target.replace("*", subpath[len(head) : len(subpath) - len(tail)])
    return None


def _target(value: Any) -> str | None:
    """Empty where the package withholds the path, and None where no condition applies."""
    if isinstance(value, dict):
        targets = (_target(inner) for condition, inner in value.items() if condition in _CONDITIONS)
        return next((target for target in targets if target is not None), None)
    if isinstance(value, list):
        return next(filter(None, map(_target, value)), None)
    return value if isinstance(value, str) and value.startswith("./") else ""
