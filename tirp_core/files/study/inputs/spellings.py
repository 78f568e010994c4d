"""IDs and names that are spelled in more than one way."""

import unicodedata
from collections import defaultdict

from tirp_core.cohort import Notice
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError


def refuse_respelled(tables: list[tuple[str, list[str]]]) -> None:
    """007 and 7 are two IDs if a table has both. Otherwise a spreadsheet may have dropped the zeros."""
    if len(tables) < 2:
        return
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for name, ids in tables:
        for entity in ids:
            spellings[entity.casefold().lstrip("0")].setdefault(entity, name)
    held = [set(ids) for _, ids in tables]
    split = [alike for alike in spellings.values() if not any(alike.keys() <= ids for ids in held)]
    if split:
        places = " and ".join(f"{entity} in {name}" for entity, name in split[0].items())
        raise TirpError(
            f"The tables spell IDs differently, as with {places}, so one entity would become two. "
            f"Spell them alike or, if they do differ, list both in one table. IDs affected: {len(split):,}."
        )


def lookalikes(labels: list[str]) -> list[Notice]:
    """`HR` and `hr` may be a slip or, like mg and Mg, two things, so they are named and not merged."""
    spellings: dict[str, set[str]] = {}
    for label in labels:
        spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), set()).add(label)
    found = [" and ".join(sorted(alike)) for alike in spellings.values() if len(alike) > 1]
    message = f"Names that look alike but are kept apart: {first_few(found)}."
    return [Notice("lookalikes", message, len(found))] if found else []
