"""A model-labelled corpus, as one requirement for each kind of case."""

import json
from collections.abc import Collection
from importlib.resources import files
from typing import Any

import pytest

from dshrig_conformance.requirement import requirement

Case = dict[str, Any]


def read_corpus(name: str) -> list[Case]:
    lines = (files("dshrig_fixtures") / "corpora" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def required_kinds(name: str, source: str, first_tier: Collection[str]) -> list[object]:
    """An `open` case shows a choice of the reference. Another implementation may choose otherwise."""
    kinds: dict[str, list[Case]] = {}
    for case in read_corpus(name):
        if not case.get("open"):
            kinds.setdefault(case["kind"], []).append(case)
    return [
        pytest.param(
            cases,
            id=kind,
            marks=requirement(f"corpus.{kind}", source=source, tier=1 if kind in first_tier else 2),
        )
        for kind, cases in kinds.items()
    ]
