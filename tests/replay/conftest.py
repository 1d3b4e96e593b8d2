import textwrap

import pytest

from dshrig.replay.suite import Suite

PRELUDE = """
import os
import pytest
from dshrig.base.errors import InputError, Unavailable
from dshrig.seams.basics import SeamMissing
from dshrig_conformance.requirement import requirement
"""


@pytest.fixture
def suite_of(tmp_path):
    """A suite with the given requirements, laid out like the shipped ones."""

    def write(source, **fields):
        folder = tmp_path / "suites" / "sample"
        folder.mkdir(parents=True, exist_ok=True)
        (folder.parent / "conftest.py").write_text(
            "from dshrig_conformance.conftest import *", encoding="utf-8"
        )
        (folder / "test_sample.py").write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
        return Suite(folder=folder, subject="a sample", command=("dshrig", "conform", "my suite"), **fields)

    return write
