"""Tells people from a detector's other classes."""

import re

_PEOPLE = re.compile(
    r"0|(person|pedestrian|human|adult|worker|customer|shopper|visitor|passenger|employee)s?|people|staff|man|woman"
    r"|child|person.sitting|person.on.vehicle|static.person"
)


def is_person(label: object, person_class: str | int | None = None) -> bool:
    """Whether a class's name or number is the one asked for, or else a person's. What has no class is a person."""
    if label is None:
        return True
    name = str(label).casefold().removesuffix(".0")
    return bool(_PEOPLE.fullmatch(name.strip("."))) if person_class is None else name == str(person_class).casefold()
