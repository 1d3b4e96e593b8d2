"""Each folder of `samples` is named for a recipe, with `.more` for a further one.

`before` is a plugin. `after` has the files that one round of mends changes, and `alone` those under
`--drop-baseline`, where they differ. A sample with no `after` is a near miss, which must get no edit.
"""

import shutil
from pathlib import Path

import pytest

from dshrig.base.progress import silent
from dshrig.diff.hosts import surface_diff
from dshrig.fix.draft import Draft
from dshrig.fix.job import Upgrade
from dshrig.fix.proof import Proof
from dshrig.fix.ranges import declaring_target
from dshrig.fix.search import RECIPES, proposals
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.hosts.obtain import obtain

BASELINE, TARGET = "npm:0.1.0-rc.8", "0.2.1-rc.2"
SAMPLES = sorted(Path(__file__).resolve().with_name("samples").iterdir())
MENDED = [sample for sample in SAMPLES if (sample / "after").exists()]


def gate(folders, baseline=BASELINE):
    report = run_gate(Request(plugins=tuple(map(str, folders)), baseline=baseline, target=TARGET))
    return dict(zip(folders, report.plugins, strict=True))


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def upgrade(keeps_baseline=True):
    old, new = obtain(BASELINE), obtain(TARGET)
    return Upgrade(
        baseline=old, target=new, diff=surface_diff(old, new, silent), keeps_baseline=keeps_baseline
    )


@pytest.fixture(scope="module")
def before():
    return gate([sample / "before" for sample in SAMPLES])


def test_every_recipe_has_a_sample():
    assert {sample.stem for sample in MENDED} == set(RECIPES)


@pytest.mark.real_host
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_recipe_makes_its_after_of_its_before(sample, before):
    draft = Draft(sample / "before")
    faults = Proof(draft, before[draft.folder], ()).faults
    assert faults
    for keeps_baseline in (True, False):
        mends = proposals(draft, faults, upgrade(keeps_baseline), [])
        expected = sample / ("alone" if not keeps_baseline and (sample / "alone").exists() else "after")
        assert draft.edited(change for mend in mends for change in mend.changes).changed == files_in(expected)
        assert sample not in MENDED or sample.stem in {mend.recipe for mend in mends}


@pytest.mark.real_host
@pytest.mark.parametrize(("form", "baseline"), [("after", BASELINE), ("alone", None)])
def test_what_the_recipes_make_passes(form, baseline, tmp_path):
    samples = [sample for sample in SAMPLES if (sample / form).exists()]
    for sample in samples:
        for part in ("before", form):
            shutil.copytree(sample / part, tmp_path / sample.name, dirs_exist_ok=True)
        for file, content in declaring_target(Draft(tmp_path / sample.name), upgrade()).changed.items():
            (tmp_path / sample.name / file).write_bytes(content)
    results = gate([tmp_path / sample.name for sample in samples], baseline) if samples else {}
    assert {one.name: one.findings for one in results.values() if one.verdict != "pass"} == {}
