import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

# Programs that are no adapter, and what each failure says.
NO_ADAPTERS = {
    "does nothing": ("pass", "exited with status 0"),
    "crashes": ("raise SystemExit(7)", "exited with status 7"),
    "echoes": ("import sys; [print(line.strip(), flush=True) for line in sys.stdin]", "did not serve"),
    "hangs": ("import time; time.sleep(600)", "did not answer initialize"),
    "floods": ("while True: print(1)", "floods stdout"),
    "agrees to everything": (
        "import json, sys; [print(json.dumps(dict(jsonrpc='2.0', id=json.loads(line).get('id'), "
        "result=dict(tools=[]))), flush=True) for line in sys.stdin]",
        "no report",
    ),
}


@pytest.mark.real_host
def test_the_reference_meets_every_requirement(conform, leftovers):
    # Named, since a mirror's `latest` may be a release that it cannot serve.
    serve = f'"{sys.executable}" -P -m dshrig serve {{plugin}} --host 0.2.1-rc.2'
    options = "--plugin-config {config} --hints {hints} --project {project}"
    outcome = conform(f"--command={serve} {options}", "--strict", suite="kernel")
    assert outcome.status == 0, outcome.output
    assert sys.platform == "win32" or outcome.having("skip") == set()
    assert leftovers() == []


def test_what_is_no_adapter_fails_every_requirement_and_is_ended(conform, leftovers):
    with ThreadPoolExecutor(len(NO_ADAPTERS)) as pool:
        runs = {
            kind: pool.submit(conform, f'--command="{sys.executable}" -c "{code}" {{plugin}}', suite="kernel")
            for kind, (code, _) in NO_ADAPTERS.items()
        }
    for kind, (_, said) in NO_ADAPTERS.items():
        outcome = runs[kind].result()
        assert (outcome.status, outcome.having("fail")) == (1, outcome.requirements.keys()), kind
        assert all(said in one["message"] for one in outcome.requirements.values()), outcome.output
    assert leftovers() == []


@pytest.mark.parametrize(
    ("command", "said"),
    [("no-such-adapter {plugin}", "not on PATH"), (f'"{sys.executable}" {{plugins}}', "Write {plugin}")],
)
def test_a_mistyped_command_is_one_error(conform, command, said):
    outcome = conform(f"--command={command}", suite="kernel")
    assert (outcome.status, outcome.requirements) == (2, {})
    assert said in " ".join(outcome.output.split())
