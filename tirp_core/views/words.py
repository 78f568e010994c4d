"""What the user calls an entity and the event."""

import re
from dataclasses import dataclass

from tirp_core.cohort import SymbolName

# A quoted word, or one after "column" or before "=", is a name from the user's file.
_ENTITY = re.compile(r"(?<!['\"])(?<!olumn )\b(an )?(entity|entities)\b(?![=.]\w)", re.IGNORECASE)
_EVENT = re.compile(r"\bthe event\b", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    """Sentences are written with "entity" and "the event", and put into the user's words by `say`.

    >>> Words("patient", "septic shock").say("An entity had the event, and 3 entities did not.")
    'A patient had septic shock, and 3 patients did not.'
    >>> Words("battery").count(1200)
    '1,200 batteries'
    """

    entity: str = "entity"
    event: str = "the event"

    @property
    def entities(self) -> str:
        irregular = {"person": "people", "child": "children", "woman": "women", "man": "men"}
        if self.entity in irregular:
            return irregular[self.entity]
        if re.search("[^aeiou]y$", self.entity):
            return f"{self.entity[:-1]}ies"
        return self.entity + ("es" if self.entity.endswith(("s", "x", "ch", "sh")) else "s")

    def count(self, number: int) -> str:
        return f"{number:,} {self.entity if number == 1 else self.entities}"

    def say(self, sentence: str) -> str:
        """One of the product's own sentences, in these words. Fill in the user's text afterwards."""

        def entity(found: re.Match[str]) -> str:
            noun = self.entity if found[2].lower() == "entity" else self.entities
            article = "an" if re.match("(?!uni|use)[aeiou]", noun, re.IGNORECASE) else "a"
            return _cased_like(found[0], f"{article} {noun}" if found[1] else noun)

        return _EVENT.sub(lambda found: _cased_like(found[0], self.event), _ENTITY.sub(entity, sentence))


def event_words(name: SymbolName) -> str:
    """The event's name in a sentence, or "the event" if it has only an ID."""
    return name.label if name.specificity == 2 else Words.event


def _cased_like(original: str, text: str) -> str:
    return text[0].upper() + text[1:] if original[0].isupper() else text
