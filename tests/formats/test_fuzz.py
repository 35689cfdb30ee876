"""A short, seeded run of what `tools/fuzz` does for long, and the inputs that it has found."""

import random

import pytest
from fuzz_targets import TARGETS, feed


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_answers_spliced_input_with_a_result_or_bad_input(name):
    (parser, seeds), chance = TARGETS[name], random.Random(0)
    parser(seeds[0])
    for _ in range(100):
        one, other = (chance.choice(seeds).encode() for _ in range(2))
        cut, start = chance.randrange(len(one) + 1), chance.randrange(len(other) + 1)
        feed(
            name,
            one[:cut]
            + other[start : start + chance.randrange(40)]
            + one[cut + chance.randrange(9) :],
        )
