from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.gate.shrink import shrink

ITEMS = range(32)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.frozensets(st.sampled_from(ITEMS), min_size=1, max_size=3), min_size=1, max_size=3))
def test_the_result_fails_and_has_nothing_to_spare(causes):
    def fails(items):
        return any(cause.issubset(items) for cause in causes)

    found = shrink(ITEMS, fails)
    assert fails(found)
    assert not any(fails(set(found) - {item}) for item in found)


def test_one_among_32_takes_at_most_two_tries_a_halving():
    tries = []
    assert shrink(ITEMS, lambda items: tries.append(items) or 31 in items) == [31]
    assert len(tries) <= 10


def test_it_ends_when_the_failure_never_shows_again():
    assert set(shrink(ITEMS, lambda items: False)) <= set(ITEMS)
