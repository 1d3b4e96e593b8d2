"""What a browser half draws into the host's own elements, with no slot."""

import pytest

pytestmark = pytest.mark.real_host

DRAWS = """
    window.__ModuleLoader__.load({ id: '%s', factory: () => ({ apply() {
      const done = new WeakSet()
      new MutationObserver(() => {
        for (const status of document.querySelectorAll('[data-conversation-scroll] [role=status]')) {
          if (done.has(status) || !/diving/i.test(status.textContent)) continue
          done.add(status)
          const dot = document.createElement('i')
          %s
        }
      }).observe(document.body, { childList: true, subtree: true })
    } }) })"""
WAYS = {
    "into-status": "status.prepend(dot)",
    "text-into": "Array.from(status.childNodes).find((one) => one.data).data += '*'",
    "beside-status": "status.after(dot)",
    "html-beside": "status.insertAdjacentHTML('afterend', '<i>*</i>')",
    "for-readers": "status.append(dot); dot.style = 'position:absolute;width:1px;height:1px;overflow:clip'",
    "into-both": "status.prepend(dot)\nif (status.offsetWidth === 1) status.after(dot.cloneNode())",
}


def test_a_drawing_that_only_a_screen_reader_now_gets_is_an_error(gate_written):
    exports = {".": "./index.js", "./client": "./client.js", "./package.json": "./package.json"}
    manifest = {"dsh": {"bundle": {"patch": "p.yml"}, "client": {"platform": "web"}}, "exports": exports}
    results = gate_written(
        {name: {"client.js": DRAWS % (name, way), "package.json": manifest} for name, way in WAYS.items()}
    )
    found = {
        name: (one.verdict, [(it.rule, it.cause.kind, it.file, it.line) for it in one.findings])
        for name, one in results.items()
    }
    unseen = ("regressed", [("browser-slot", "unseen", "client.js", 9)])
    assert found == dict.fromkeys(WAYS, ("pass", [])) | {"into-status": unseen, "text-into": unseen}
