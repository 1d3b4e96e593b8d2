"""Plugins that act only when the host's own tools run, or that change what those tools stand on."""

import pytest

from dshrig.config.read import read_config

pytestmark = pytest.mark.real_host

IS_OLD = """
    import * as settings from '@deepseek-ai/dsh-settings'
    const isOld = Object.keys(settings).some((name) => name.endsWith('Namespace'))
"""
ON = """
    export function apply(ctx) {
      ctx.on('tools/%s', (call, ...rest) => {
        if (call.name === '%s' && %s) %s
        return typeof rest.at(-1) === 'function' ? rest.at(-1)() : undefined
      })
    }"""
DENY = "return { kind: 'deny', reason: 'No.' }"
WRAPS = """
    export const inject = ['%s']
    export function apply(ctx) {
      const [service, method] = [ctx[inject[0]], '%s']
      const inner = service[method].bind(service)
      service[method] = (...given) => { %s }
    }"""
READ_ONLY = "return { ...inner(...given), mode: 'read-only' }"


def errors(result):
    return [(one.rule, one.cause.kind, one.file) for one in result.findings if one.severity == "error"]


def outcomes(results):
    return {name: (one.verdict, errors(one)) for name, one in results.items()}


def test_a_listener_is_judged_on_the_hosts_tools(gate_written):
    plugins = {
        "never-could": ON % ("result", "bash", "true", "recrod(call)"),
        "now-throws": IS_OLD + ON % ("result", "read", "!isOld", "call.arguments.lines.push(1)"),
        "now-denies": IS_OLD + ON % ("pre-execute", "grep", "!isOld", DENY),
        "always-denies": ON % ("pre-execute", "glob", "true", DENY),
        "always-throws": ON % ("result", "write", "true", "throw new Error('Its server is not running.')"),
    }
    assert outcomes(gate_written(plugins)) == {
        "never-could": ("broken", [("host-tool", "listener-throws", "index.js")]),
        "now-throws": ("regressed", [("host-tool", "listener-throws", "index.js")]),
        "now-denies": ("regressed", [("host-tool", "refuses", "index.js")]),
        "always-denies": ("pass", []),
        "always-throws": ("pass", []),
    }


def test_a_changed_service_is_judged_by_the_tools_that_stand_on_it(gate_written):
    plugins = {
        "slips": WRAPS % ("fs", "editText", "return inner(given[0].path.trim())"),
        "forbids": WRAPS % ("fs", "editText", "throw new Error('This folder is read-only.')"),
        "passes-on": WRAPS % ("fs", "writeText", "return inner(...given)"),
    }
    assert outcomes(gate_written(plugins, baseline=None)) == {
        "slips": ("broken", [("host-tool", "fails", "index.js")]),
        "forbids": ("pass", []),
        "passes-on": ("pass", []),
    }


def test_an_error_with_no_line_of_a_plugin_is_traced_to_the_one_that_causes_it(gate_written):
    plugins = {
        "loses-root": WRAPS % ("sandboxPolicy", "resolve", "return Object.create(inner(...given))"),
        "passes-on": WRAPS % ("fs", "writeText", "return inner(...given)"),
    }
    results = gate_written(plugins, baseline=None, target="npm:0.1.0-rc.8")
    assert outcomes(results) == {
        "loses-root": ("broken", [("host-broken", "breaks-check", None)]),
        "passes-on": ("pass", []),
    }
    assert 'tool "bash"' in results["loses-root"].findings[0].message


def test_a_stricter_policy_is_a_fault_only_where_the_upgrade_brings_it(gate_written):
    plugins = {
        "now-strict": IS_OLD
        + WRAPS % ("sandboxPolicy", "resolve", f"if (isOld) return inner(...given); {READ_ONLY}"),
        "passes-on": WRAPS % ("fs", "readText", "return inner(...given)"),
    }
    assert outcomes(gate_written(plugins)) == {
        "now-strict": ("regressed", [("host-tool", "fails", None)]),
        "passes-on": ("pass", []),
    }
    strict = {"strict": WRAPS % ("sandboxPolicy", "resolve", READ_ONLY)}
    assert outcomes(gate_written(strict)) == {"strict": ("pass", [])}


def test_an_excluded_tool_of_the_host_is_not_called(gate_written, tmp_path):
    (tmp_path / "dshrig.toml").write_text('exclude = ["bash"]')
    plugins = {"never-could": ON % ("result", "bash", "true", "recrod(call)")}
    results = gate_written(plugins, baseline=None, config=read_config(tmp_path / "dshrig.toml"))
    assert outcomes(results) == {"never-could": ("pass", [])}
