import json

import pytest


@pytest.fixture
def package(tmp_path):
    """Write a package from its files. A lone string is its `src/index.ts`."""

    def write(files, folder="plugin", **manifest):
        root = tmp_path / folder
        files = {"src/index.ts": files} if isinstance(files, str) else files
        fields = {"name": "plugin", "main": "lib/index.js", **manifest}
        for name, content in {"package.json": json.dumps(fields, indent=2), **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write
