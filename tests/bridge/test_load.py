import pytest

from dshrig.base.errors import InputError
from dshrig.seams.basics import SeamError, SeamMissing

pytestmark = pytest.mark.real_host

OWN_COPIES = {
    "node_modules/@deepseek-ai/cordis/index.js": "exports.Context = class {}",
    "node_modules/zod/index.js": "exports.whose = 'own'",
}
PROVIDE = "ctx.provide('seen', [ctx.root instanceof Context, whose, config])"
MODULE = f"""
import {{ Context }} from '@deepseek-ai/cordis'
import {{ whose }} from 'zod'
export function apply(ctx, config) {{ {PROVIDE} }}
"""
SCRIPT = f"""
const {{ Context }} = require('@deepseek-ai/cordis')
const {{ whose }} = require('zod')
exports.apply = (ctx, config) => {{ {PROVIDE} }}
"""


@pytest.mark.parametrize(("source", "manifest"), [(MODULE, '{"type": "module"}'), (SCRIPT, "\ufeff{}")])
def test_a_plugin_gets_the_hosts_packages_and_its_own_libraries(scope, write_plugin, source, manifest):
    scope.load(write_plugin({"index.js": source, **OWN_COPIES}, manifest), {"a": 1}).settled().result(10)
    assert scope.ctx.get("seen") == [True, "own", {"a": 1}]


def test_a_folder_that_is_no_built_plugin_is_refused(scope, write_plugin, tmp_path):
    with pytest.raises(InputError, match=r"no package\.json"):
        scope.load(tmp_path)
    with pytest.raises(InputError, match="Build the plugin"):
        scope.load(write_plugin({}))


def test_a_failed_import_names_what_is_missing(scope, write_plugin):
    with pytest.raises(SeamError, match="dsh-absent") as thrown:
        scope.load(write_plugin({"index.js": "import '@deepseek-ai/dsh-absent'"}))
    assert thrown.value.code == "ERR_MODULE_NOT_FOUND"


def test_a_package_that_the_host_lacks_is_a_missing_seam(scope):
    with pytest.raises(SeamMissing, match="dsh-absent"):
        scope.ctx.import_plugin("@deepseek-ai/dsh-absent")


def test_a_plugin_reaches_the_loader_as_a_row_does(javascript):
    assert javascript("typeof ctx.loader.entries") == "function"
