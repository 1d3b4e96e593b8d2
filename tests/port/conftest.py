import json

import pytest


@pytest.fixture
def dshrig(capsys):
    """Run a command in this process, and give its exit code and all that it printed."""
    from dshrig.base.errors import DshrigError
    from dshrig.cli import app
    from dshrig.cli.failures import explain

    def run(*arguments):
        try:
            code = app(list(map(str, arguments)), standalone_mode=False) or 0
        except DshrigError as error:
            code = explain(error)
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def make_plugin(tmp_path):
    def make(code="export function apply(ctx) { ctx.tools.register({}) }\n"):
        folder = tmp_path / "plugin"
        folder.mkdir(exist_ok=True)
        manifest = {"name": "@acme/notes", "version": "1.2.3", "type": "module", "main": "index.js"}
        (folder / "package.json").write_text(json.dumps(manifest))
        (folder / "index.js").write_text(code)
        return folder

    return make
