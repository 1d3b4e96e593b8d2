"""Only what the gate bears out is offered. The gate here reads its verdict off the code."""

from types import SimpleNamespace

import pytest

from dshrig.checks.causes import Cause
from dshrig.fix import search
from dshrig.fix.draft import Draft
from dshrig.fix.job import Upgrade
from dshrig.fix.proof import Proof
from dshrig.reports.model import Finding, PluginResult

MENDS = {
    "importOld": "fine",
    "old": "fine",
    "trap": "oops",
    "futile": "futile",
    "fickle": "targetOnly",
    "thief": "silent",
}
MANIFEST = b'{"engines": {"dsh": "^1.0.0"}}'


def gate(draft):
    findings, lines = [], draft.read("index.js").decode().split()
    for line, word in enumerate(lines, 1):
        fields = {
            "file": "index.js",
            "line": line,
            "message": "",
            "advice": "",
            "cause": Cause("", name=word),
        }
        if word == "targetOnly":
            findings.append(Finding(rule="apply-failed", severity="note", seen_on="baseline", **fields))
        elif word == "guarded":
            fields["cause"] = Cause("skips", missing="member", member="a.guarded")
            severity = "error" if "old" in lines else "note"
            findings.append(Finding(rule="removed-member", severity=severity, **fields))
        elif word == "retold":
            rule = "removed-member" if "old" in lines else "lost-input"
            findings.append(Finding(rule=rule, severity="error", **fields))
        elif word not in ("fine", "silent"):
            rule = "import-failed" if word == "importOld" else "logged-error"
            findings.append(Finding(rule=rule, severity="error", **fields))
            if word == "importOld":
                break
    verdict = "regressed" if any(one.severity == "error" for one in findings) else "pass"
    gives = frozenset() if "silent" in lines else frozenset({("tool", "a")})
    return Proof(
        draft, PluginResult(name="a", version="1", verdict=verdict, findings=findings), (gives, gives)
    )


def mend(job):
    for script, node in job.sites(job.cause.name) if job.cause.name in MENDS else ():
        yield script.replace(node, MENDS[job.cause.name])


@pytest.mark.parametrize(
    ("code", "keeps_baseline", "mended", "declared"),
    [
        ("importOld old", True, "fine fine", "^1.0.0 || 2.0.0"),
        ("fine", True, "fine", "^1.0.0 || 2.0.0"),
        ("importOld byHand", True, "fine byHand", "^1.0.0"),
        ("old trap futile", True, "fine trap futile", "^1.0.0"),
        ("old guarded", True, "fine guarded", "^1.0.0"),
        ("old retold", True, "fine retold", "^1.0.0"),
        ("thief old", True, "thief fine", "^1.0.0"),
        ("fickle old", True, "fickle fine", "^1.0.0"),
        ("fickle old", False, "targetOnly fine", "2.0.0"),
    ],
)
def test_what_is_offered(code, keeps_baseline, mended, declared, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "RECIPES", {"test": SimpleNamespace(mend=mend)})
    (tmp_path / "package.json").write_bytes(MANIFEST)
    (tmp_path / "index.js").write_text("\n".join(code.split()), "utf-8")
    upgrade = Upgrade(
        baseline=None, target=SimpleNamespace(version="2.0.0"), diff=None, keeps_baseline=keeps_baseline
    )
    draft = search.search(gate(Draft(tmp_path)), upgrade, gate).proof.draft
    assert draft.read("index.js").decode().split() == mended.split()
    assert draft.manifest.get("engines", "dsh") == declared


def test_a_plugin_that_both_hosts_refuse_is_mended_though_the_baseline_still_refuses_it(
    tmp_path, monkeypatch
):
    def refusing(draft):
        is_admitted = "2.0.0" in draft.manifest.get("engines", "dsh")
        proof = gate(draft)
        proof.result.findings.append(
            Finding(
                rule="version-gate",
                severity="note" if is_admitted else "error",
                seen_on="baseline" if is_admitted else "both",
                file="package.json",
                line=1,
                message="",
                advice="",
            )
        )
        return proof

    monkeypatch.setattr(search, "RECIPES", {"test": SimpleNamespace(mend=mend)})
    (tmp_path / "package.json").write_bytes(MANIFEST)
    (tmp_path / "index.js").write_text("old", "utf-8")
    upgrade = Upgrade(baseline=None, target=SimpleNamespace(version="2.0.0"), diff=None)
    outcome = search.search(refusing(Draft(tmp_path)), upgrade, refusing)
    assert (outcome.proof.draft.read("index.js"), outcome.rejected) == (b"fine", [])
