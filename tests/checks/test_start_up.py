"""What goes wrong as a plugin starts, where the hosts differ or say nothing."""

import pytest

from dshrig.trial.output import last_words

REFERENCE = "@deepseek-ai/dsh-session-reference"
SAMPLES = ("looks-too-early", "looks-then-waits", "needs-program", "tries-program")
PLUGINS = {
    "looks-again": """
        export function apply(ctx) {
          const add = () => {
            const server = ctx.get('webServer')
            if (!server) return
            clearInterval(timer)
            server.register({ kind: 'exact', path: '/again', handler: (_, response) => response.end() })
          }
          const timer = setInterval(add, 20)
          add()
        }""",
    "looks-again-elsewhere": """
        export function apply(ctx) {
          const add = (web) => web.register({ kind: 'exact', path: '/else', handler: (_, it) => it.end() })
          const now = ctx.get('webServer')
          if (now) add(now)
          const timer = setInterval(() => {
            const later = ctx.get('webServer')
            if (later) (clearInterval(timer), now || add(later))
          }, 20)
        }""",
    "looks-for-another-plugin": """
        export function apply(ctx) {
          ctx.provide('mine', {})
          const other = ctx.get('somebodyElses')
          if (!other) return
          other.greet()
        }""",
    "polls-then-spawns": """
        import { spawn } from 'node:child_process'
        export function apply() { setTimeout(() => spawn('sample-toast.exe'), 10) }""",
}


def found(result):
    shown = (one for one in result.findings if one.rule != "declared-range")
    return result.verdict, [(one.severity, one.rule, one.file, one.line) for one in shown]


@pytest.fixture(scope="module")
def together(gate_written):
    return gate_written(PLUGINS, *SAMPLES)


@pytest.mark.real_host
def test_an_early_lookup_is_found_though_the_plugin_contributes(together):
    assert found(together["looks-too-early"]) == ("broken", [("error", "early-lookup", "index.js", 2)])


@pytest.mark.real_host
@pytest.mark.parametrize(
    "name",
    ["looks-then-waits", "looks-again", "looks-again-elsewhere", "looks-for-another-plugin", "tries-program"],
)
def test_a_near_miss_passes(together, name):
    assert found(together[name]) == ("pass", [])


@pytest.mark.real_host
def test_a_missing_program_that_would_end_the_host_is_named_and_never_passes(together):
    assert found(together["needs-program"]) == ("unknown", [("note", "missing-program", "index.js", 4)])
    assert "needs the program sample-toast.exe" in together["needs-program"].reason
    assert found(together["polls-then-spawns"]) == ("unknown", [("note", "missing-program", "index.js", 3)])


@pytest.mark.real_host
def test_a_row_that_is_enabled_too_late_is_named(gate_written):
    def row(name, test):
        return {"p.yml": f"- insert:\n  - id: {name}\n    name: {name}\n    disabled: !!js {test}"}

    plugins = {
        "late": row("late", "ctx.get('webServer') === undefined"),
        "steady": row("steady", "process.platform === 'aix'"),
    }
    results = gate_written(plugins, baseline=None, target="npm:0.1.0-rc.8")
    assert found(results["late"]) == ("broken", [("error", "host-broken", "p.yml", 2)])
    assert 'row "late" is enabled and was never started' in results["late"].findings[0].message
    assert found(results["steady"]) == ("pass", [])


def test_the_banner_is_never_given_as_a_cause():
    banner = "dsh web: http://127.0.0.1:41231\n"
    assert (last_words(banner), last_words(f"No disk\n{banner}")) == ("it printed no reason", "No disk")


@pytest.mark.real_host
@pytest.mark.parametrize(
    ("host", "config", "verdict", "severity"),
    [
        ("npm:0.1.0-rc.8", "", "broken", "error"),
        ("0.2.1-rc.2", "", "pass", "note"),
        ("0.2.1-rc.2", ", config: { maxReferences: 1 }", "broken", "error"),
    ],
)
def test_a_repeated_row_is_an_error_where_it_does_harm(gate_written, host, config, verdict, severity):
    patch = f"- insert: [{{ id: session-reference, name: '{REFERENCE}'{config} }}]"
    result = gate_written({"repeats": {"p.yml": patch}}, baseline=None, target=host)["repeats"]
    assert found(result) == (verdict, [(severity, "duplicate", "p.yml", 1)])
    assert result.findings[0].remedy.kind == "remove-row"


@pytest.mark.real_host
@pytest.mark.parametrize(
    ("package", "errors"), [(REFERENCE, set()), ("@deepseek-ai/dsh-tools", {"turn-failed"})]
)
def test_a_copy_of_the_hosts_own_version_is_judged_by_what_it_does(gate_written, package, errors):
    plugin = {"package.json": {"dependencies": {package: "0.1.0-rc.8"}}}
    result = gate_written({"copies": plugin}, baseline=None, target="npm:0.1.0-rc.8")["copies"]
    assert {one.rule for one in result.findings if one.severity == "error"} == errors
    assert [one.severity for one in result.findings if one.rule == "second-copy"] == ["note"]
