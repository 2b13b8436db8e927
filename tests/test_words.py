"""Numbers as people say them."""

import pytest

from emulation.words import both_ways


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0.01, "1%, 1 in 100"),
        (2.5e-4, "0.025%, 1 in 4,000"),
        (0.999, "over 99%"),
        (1e-9, "too small to estimate"),
    ],
)
def test_a_probability_is_said_both_ways(p, text):
    assert both_ways(p) == text
