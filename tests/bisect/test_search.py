import math

from hypothesis import given
from hypothesis import strategies as st

from dshrig.bisect.search import search


@st.composite
def lines(draw, *, skips):
    count = draw(st.integers(2, 300))
    skipped = draw(st.sets(st.integers(0, count - 1))) - {0, count - 1} if skips else set()
    return count, draw(st.integers(1, count - 1)), skipped


def searched(count, mark_of):
    tried = []
    return search(count, lambda place: tried.append(place) or mark_of(place)), tried


def broken_from(first_bad, skipped=()):
    return lambda place: "skip" if place in skipped else "bad" if place >= first_bad else "good"


@given(lines(skips=False))
def test_it_finds_the_break_in_log2_tries(line):
    count, first_bad, _ = line
    found, tried = searched(count, broken_from(first_bad))
    assert found == (first_bad - 1, first_bad)
    assert len(tried) <= math.ceil(math.log2(count - 1))
    assert len(tried) + 2 <= math.log2(count) + 3


@given(lines(skips=True))
def test_with_skips_the_range_is_the_tightest_that_can_be_known(line):
    count, first_bad, skipped = line
    judgeable = set(range(count)) - skipped
    found, _ = searched(count, broken_from(first_bad, skipped))
    assert found == (max(judgeable & set(range(first_bad))), min(judgeable - set(range(first_bad))))


@given(st.lists(st.sampled_from(["good", "bad", "skip"]), max_size=60))
def test_a_break_that_comes_and_goes_still_gives_a_true_step_from_good_to_bad(between):
    marks = ["good", *between, "bad"]
    (good, bad), tried = searched(len(marks), marks.__getitem__)
    assert marks[good : bad + 1] == ["good", *["skip"] * (bad - good - 1), "bad"]
    assert len(tried) == len(set(tried) - {0, len(marks) - 1})
    assert set(range(good + 1, bad)) <= set(tried)


def test_a_long_run_of_skips_away_from_the_break_is_not_walked_through():
    found, tried = searched(1000, broken_from(900, range(400, 600)))
    assert found == (899, 900)
    assert len(tried) < 16
