"""Making seats, at launch and when a study asks for more ratings."""

from collections.abc import Iterable, Sequence
from functools import cache

from csrr_model.errors import Refusal
from evaluation.models import Assignment
from evaluation.studies.ordering import seat_order
from generation.bulk import insert_rows

MAX_SEATS = 2_000_000
_COLUMNS = ("study_id", "item_id", "seat", "seats", "order", "retired", "skip_reason", "comment")


def check_seat_count(contexts: int, ratings_per_response: int) -> None:
    if contexts * ratings_per_response > MAX_SEATS:
        raise Refusal(
            f"{contexts:,} contexts rated {ratings_per_response} times each pass the limit of {MAX_SEATS:,} for one "
            "study. Sample fewer contexts, or ask for fewer ratings."
        )


def add_seats(study_id: int, items: Iterable[tuple[int, Sequence[int]]], seats: range) -> None:
    """Each item comes as its id and its reply ids in ascending order, which is the order of its first seat."""
    rows = [
        (study_id, item_id, seat, seats.stop, _order_as_json(len(reply_ids), seat).format(*reply_ids), "", "", "")
        for item_id, reply_ids in items
        for seat in seats
    ]
    insert_rows(Assignment, _COLUMNS, rows)


@cache
def _order_as_json(replies: int, seat: int) -> str:
    """A format such as "[{1}, {0}]"."""
    return "[" + ", ".join(f"{{{place}}}" for place in seat_order(range(replies), seat)) + "]"
