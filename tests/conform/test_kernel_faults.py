from concurrent.futures import ThreadPoolExecutor

import pytest

from dshrig.tools.toolchain import node
from dshrig_fakes.adapters import MAIN

# Each fault of the small adapter, and all that it fails.
FAULTS = {
    "hides-prompts": "plugin.handshake",
    "lists-early": "plugin.settled",
    "skips-functions": "plugin.function shutdown.yielded tools.only-own",
    "skips-init-hooks": "plugin.class",
    "drops-config": "config.given",
    "drops-defaults": "config.defaults",
    "ignores-invalid-config": "config.invalid",
    "stays-pending": "inject.missing",
    "ignores-permissions": "permission.listener permission.late-listener",
    "keeps-services": "service.provide",
    "fiber-owns-nothing": "inject.present",
    "wires-absent-services": "inject.optional",
    "defers-effects": "effect.immediate",
    "disposes-twice": "effect.disposer",
    "effect-undoes-forwards": "effect.generator",
    "keeps-listeners": "event.on",
    "once-repeats": "event.once",
    "ignores-prepend": "event.prepend",
    "emit-bails": "event.emit",
    "first-error-only": "event.parallel",
    "bails-on-truth": "event.serial event.bail",
    "waterfall-inside-out": "event.waterfall",
    "logs-to-stdout": "stdio.logger stdio.stdout",
    "splits-at-separator": "stdio.lines",
    "lists-host-tools": "tools.only-own",
    "keeps-withdrawn-tools": "tools.withdrawn",
    "drops-required": "tools.schema",
    "first-block-only": "tools.render",
    "unstructured": "tools.structured",
    "hides-error-text": "tools.error",
    "answers-any-tool": "tools.unknown",
    "no-turn-control": "tools.turn-control",
    "network-as-read-only": "hints.classes",
    "harmless-by-default": "hints.default",
    "unmarked-prompt": "prompt.marked",
    "unordered-sections": "prompt.order",
    "own-cwd": "prompt.cwd",
    "unfilled-variables": "prompt.variable",
    "skips-assemble-listeners": "prompt.waterfall",
    "context-in-prompt": "prompt.context",
    "ignores-complete": "prompt.complete",
    "drops-prompt-tools": "prompt.tools",
    "hides-prompt-changes": "prompt.change",
    "drops-system-text": "sampling.request",
    "drops-stop": "sampling.stop",
    "hides-max-tokens": "sampling.chunks",
    "drops-sampling-tools": "sampling.no-tools",
    "drops-images": "sampling.text-only",
    "picks-first": "ask.choice",
    "text-as-pick": "ask.text",
    "unsplit-multi-select": "ask.multi-select",
    "answers-for-user": "ask.declined",
    "low-question-limit": "ask.question-limit",
    "no-option-limit": "ask.option-limit",
    "ignores-agent": "ask.no-agent",
    "keeps-first-provider": "web.search",
    "picks-any-provider": "web.selection",
    "no-web-fetch": "web.fetch web.fetch-limit",
    "no-fetch-limit": "web.fetch-limit",
    "stale-context": "bridge.context",
    "keeps-envelope": "bridge.tool",
    "swallows-refusals": "bridge.refusal",
    "loses-exit-code": "shell.run",
    "ignores-workdir": "shell.options",
    "starts-in-foreground": "shell.no-start",
    "any-session-id": "mirror.current",
    "short-mirror": "mirror.limit",
    "keeps-ended-run": "mirror.run-ended",
    "pretends-to-flush": "mirror.read-only",
    "strips-too-much": "fs.read",
    "lists-paths": "fs.list",
    "writes-by-itself": "fs.write fs.denied",
    "edit-deletes": "fs.edit",
    "truncates-silently": "fs.too-large",
    "ignores-guards": "fs.guard",
    "ignores-replace-all": "fs.no-replace-all",
    "reads-outside": "fence.paths",
    "follows-links": "fence.symlink",
    "no-fence-of-its-own": "fence.plain-client",
    "ignores-capabilities": "client.plain",
    "dead-signal": "cancel.signal shutdown.signal",
    "waits-for-sampling": "cancel.sampling",
    "waits-for-user": "cancel.elicitation",
    "stays-for-a-call": "shutdown.exits shutdown.nothing-left",
    "no-abort-at-shutdown": "shutdown.signal",
    "drops-returned-cleanup": "shutdown.cleanups",
    "shuts-down-forwards": "shutdown.order shutdown.yielded",
    "drops-yielded-cleanup": "shutdown.yielded",
    "drops-init-cleanup": "shutdown.class",
    "leaves-a-child": "shutdown.nothing-left",
    "leaves-a-late-child": "shutdown.nothing-left",
}
# One run of the whole suite takes many faults. Neighbours go to different runs, where each must pass
# the other's requirements.
RUNS = 5
GROUPS = [list(FAULTS)[start::RUNS] for start in range(RUNS)]


def small(*faults):
    return f'--command="{node()}" "{MAIN}" {{plugin}} {{config}} {{hints}} {" ".join(faults)}'


@pytest.fixture(scope="module")
def runs(conform):
    """They run side by side, as most of the time goes to waiting for what a fault never does."""
    with ThreadPoolExecutor(RUNS) as pool:
        yield [pool.submit(conform, small(*group), suite="kernel") for group in GROUPS]


@pytest.mark.parametrize("number", range(RUNS))
def test_faults_fail_their_own_requirements_and_no_other(runs, number):
    outcome = runs[number].result()
    meant = {name for fault in GROUPS[number] for name in FAULTS[fault].split()}
    skipped = outcome.having("skip")
    assert outcome.having("fail") == meant - skipped, outcome.output
    assert skipped <= {"fence.symlink", "fence.plain-client"}
    assert outcome.status == 1


def test_without_a_fault_the_same_adapter_passes_all_that_the_faults_fail(conform, leftovers):
    outcome = conform(small(), "--strict", suite="kernel")
    assert outcome.status == 0, outcome.output
    assert outcome.requirements.keys() == {name for names in FAULTS.values() for name in names.split()}
    assert leftovers() == []


def test_refusing_a_permission_listener_is_as_good_as_enforcing_it(conform):
    outcome = conform(small("refuses-permissions"), "--only=permission.", "--strict", suite="kernel")
    assert outcome.having("pass") == {"permission.listener", "permission.late-listener"}, outcome.output


def test_what_a_template_cannot_pass_on_fails_and_names_the_placeholder(conform, tmp_path):
    empty = tmp_path / "empty.json"
    empty.write_text("{}", encoding="utf-8")
    command = small().replace("{config} {hints}", f'"{empty}" "{empty}"')
    outcome = conform(command, "--only=config.,hints.", suite="kernel")
    assert outcome.having("fail") == {"config.given", "config.invalid", "hints.classes"}
    assert "--command has no {hints}" in outcome.requirements["hints.classes"]["message"]
