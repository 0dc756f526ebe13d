"""What annotators are asked: criteria, guidelines and practice."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from csrr_model.errors import Refusal
from evaluation.models import MAX_POINTS, Criterion, Study

MAX_CRITERIA = 12
MAX_PRACTICE = 20
MAX_LABEL = 40


class Question(TypedDict):
    """A criterion's wording, apart from any study."""

    name: str
    question: str
    labels: list[str]
    control: str


class Practice(TypedDict):
    turns: list[str]
    response: str
    expected: dict[str, list[int]]  # criterion name -> [lowest, highest] right score
    feedback: str


# The three criteria of Shen, Feng and Zhan (ACL 2019), section 3.2.
DEFAULT_CRITERIA: list[Question] = [
    {
        "name": "Fluency",
        "question": "Is the response grammatical and natural, whatever it says?",
        "labels": ["Broken", "Poor", "Fair", "Good", "Flawless"],
        "control": Criterion.Control.SHUFFLED.value,
    },
    {
        "name": "Coherence",
        "question": "Does it follow from the dialogue and agree with what was said?",
        "labels": ["Unrelated", "Barely", "Partly", "Mostly", "Fully"],
        "control": Criterion.Control.SWAPPED.value,
    },
    {
        "name": "Informativeness",
        "question": "Does it say something specific? A reply that would fit any dialogue scores lowest.",
        "labels": ["Generic", "Vague", "Some", "Specific", "Rich"],
        "control": Criterion.Control.STOCK.value,
    },
]
DEFAULT_GUIDELINES = """\
You will read short dialogues between two people, and rate responses that could come next.

Judge each response on its own merits, and answer each question separately: a response can be flawless and still be \
off topic. Two responses may deserve the same scores.

Do not judge capital letters or the spacing round punctuation. Go by your own reading, and use the whole scale."""


def questions_of(study: Study) -> list[Question]:
    criteria = study.criteria.all()
    return [{"name": c.name, "question": c.question, "labels": c.labels, "control": c.control} for c in criteria]


def with_criteria_renamed(practice: Sequence[Practice], names: Mapping[str, str]) -> list[Practice]:
    """Right scores follow their criterion to its new name, and go when it has none."""
    return [
        {**item, "expected": {names[old]: right for old, right in item["expected"].items() if old in names}}
        for item in practice
    ]


def check_criteria(criteria: Sequence[Question]) -> None:
    if not 1 <= len(criteria) <= MAX_CRITERIA:
        raise Refusal(f"A study needs 1 to {MAX_CRITERIA} criteria, not {len(criteria)}.")
    names = [criterion["name"].casefold() for criterion in criteria]
    for criterion in criteria:
        name, labels = criterion["name"], criterion["labels"]
        if not name.strip() or len(name) > 60 or not name.isprintable() or not criterion["question"].strip():
            raise Refusal("Every criterion needs a name of up to 60 characters on one line, and a question.")
        if names.count(name.casefold()) > 1:
            raise Refusal(f"Two criteria are named {name!r}.")
        if not 2 <= len(labels) <= MAX_POINTS:
            raise Refusal(f"{name!r} needs 2 to {MAX_POINTS} points, each with a label, not {len(labels)}.")
        if not all(label.strip() and len(label) <= MAX_LABEL for label in labels):
            raise Refusal(f"Every point of {name!r} needs a label of up to {MAX_LABEL} characters.")


def check_practice(practice: Sequence[Practice], criteria: Sequence[Question]) -> None:
    if len(practice) > MAX_PRACTICE:
        raise Refusal(f"A study may have {MAX_PRACTICE} practice items, not {len(practice)}.")
    points = {criterion["name"]: len(criterion["labels"]) for criterion in criteria}
    for number, item in enumerate(practice, 1):
        if not item["turns"] or not item["feedback"].strip():
            raise Refusal(f"Practice item {number} needs a dialogue and feedback.")
        if not item["expected"]:
            raise Refusal(f"Practice item {number} needs right scores for at least one of the study's criteria.")
        for name, right in item["expected"].items():
            if name not in points:
                raise Refusal(f"Practice item {number} has right scores for {name!r}, which is not a criterion.")
            if len(right) != 2 or not 1 <= right[0] <= right[1] <= points[name]:
                raise Refusal(
                    f"Practice item {number}: the right scores for {name!r} must be a lowest and a highest, "
                    f"from 1 to {points[name]}."
                )
