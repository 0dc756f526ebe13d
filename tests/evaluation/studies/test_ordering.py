from collections import Counter
from itertools import islice, pairwise, permutations, product
from random import Random

import pytest

from evaluation.studies.ordering import first_orders, seat_order


def assert_balanced(orders, size):
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert places == dict.fromkeys(product(range(size), repeat=2), len(orders) // size)
    assert neighbours == dict.fromkeys(permutations(range(size), 2), len(orders) // size)


@pytest.mark.parametrize("size", range(1, 10))
def test_across_seats_each_reply_takes_each_place_and_follows_each_other_equally_often(size):
    first = Random(size).sample(range(size), size)
    assert seat_order(first, 0) == first
    assert_balanced([seat_order(first, seat) for seat in range(size * (1 + size % 2))], size)


@pytest.mark.parametrize("size", range(1, 10))
@pytest.mark.parametrize("seat", [0, 1, 6])
def test_so_it_does_across_the_items_of_any_one_seat(size, seat):
    items = islice(first_orders(size, Random(0)), 2 * size)
    assert_balanced([seat_order(first, seat) for first in items], size)


def test_the_orders_run_in_no_cycle_that_could_be_learnt():
    assert len(set(map(tuple, islice(first_orders(4, Random(0)), 400)))) == 24
