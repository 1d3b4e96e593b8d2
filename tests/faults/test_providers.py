"""A plugin is not blamed for waiting on a provider that fails before it provides."""

from dataclasses import replace

import pytest

from dshrig.javascript.services import provided_services
from dshrig.plugins.plugin import PackageCopy


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("ctx.provide('db', {})", {"db"}),
        ('class A extends Service { constructor(c) { super(c, "db") } }', {"db"}),
        ("// ctx.provide('db')\nctx.get('db'); ctx.provide(name, 'db'); ctx.provide()", set()),
    ],
)
def test_what_a_source_provides(source, names):
    assert provided_services(source.encode()) == names


@pytest.mark.parametrize("aborts", [True, False])
@pytest.mark.parametrize(
    ("store", "source", "verdict"),
    [
        ({"fault": "throws"}, "ctx.provide('db')", "unknown"),
        ({"needs": ("gone",)}, "ctx.provide('db')", "unknown"),
        ({"fault": "throws"}, "ctx.get('db')", "broken"),
        ({"needs": ("view",)}, "ctx.provide('db')", "broken"),
    ],
    ids=["fails", "waits", "is-no-provider", "waits-for-its-user"],
)
def test_the_user_of_a_failing_provider(tmp_path, simulator, aborts, store, source, verdict):
    conduct = {"user": {"needs": ("db",)}, "store": store}
    bare, _, hosts = simulator.world(conduct, aborts=aborts)
    plugins = []
    for plugin in bare:
        folder = tmp_path / plugin.name
        (folder / "lib").mkdir(parents=True)
        (folder / "lib/index.js").write_text(
            source if plugin.name == "store" else "c.provide('view')", "utf-8"
        )
        own = {f"node_modules/{plugin.name}": PackageCopy(plugin.name, "1", folder)}
        plugins.append(replace(plugin, packages=own))
    results = {one.name: one for one in simulator.scripted(hosts, tuple(plugins)).values()}
    assert (results["user"].verdict, results["store"].verdict) == (verdict, "broken")
    assert ("store fails to give" in (results["user"].reason or "")) == (verdict == "unknown")
