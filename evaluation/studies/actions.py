"""What a researcher can do to one annotator, by the names that pages, API and commands share."""

from django.contrib.auth.models import User

from csrr_model.errors import Refusal
from evaluation.models import Annotator
from evaluation.studies import exclusion, recruiting

ACTIONS = {
    "exclude": "stop their ratings counting, and give their contexts to others",
    "include": "undo an exclusion",
    "revoke": "stop their link",
    "restore": "let a revoked link work again",
    "relink": "give them a new link in place of the old",
    "erase": "erase their name or participant id, and keep their ratings",
}


def act(person: Annotator, action: str, by: User | None, reason: str = "") -> str:
    """Returns what happened, as a sentence."""
    match action:
        case "exclude":
            exclusion.exclude(person, reason, by)
            return f"{person.pseudonym}'s ratings no longer count, and their contexts go to others."
        case "include":
            replaced = exclusion.include(person, by)
            but = f", except on {replaced:,} of their contexts, where others have taken their place" if replaced else ""
            return f"{person.pseudonym}'s ratings count again{but}."
        case "revoke":
            recruiting.set_revoked(person, True)
            return f"{person.pseudonym}'s link no longer works. Any ratings given through it still count."
        case "restore":
            recruiting.set_revoked(person, False)
            return f"{person.pseudonym}'s link works again."
        case "relink":
            recruiting.replace_link(person)
            return f"{person.pseudonym} has a new link, and the old one no longer works."
        case "erase":
            recruiting.erase_identity(person, by)
            rejoins = person.from_open_link and person.study.open_token
            but = " While the open link is on, they could join again as someone new." if rejoins else ""
            return f"{person.pseudonym}'s identity is erased. Their ratings stay.{but}"
    raise Refusal(f"There is no such action. There are: {', '.join(ACTIONS)}.")
