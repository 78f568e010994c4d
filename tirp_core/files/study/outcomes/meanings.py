"""What each outcome means: the event, a competing outcome, censored or no event. It asks what is unsaid."""

import re
from collections.abc import Collection

import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Notice, listed
from tirp_core.cohort.notices import first_few, shortened
from tirp_core.files.questions import Answer, NeedsOutcomeError
from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.mapping import MEANINGS, StudyMapping
from tirp_core.files.tables.headers import key

BLANK = "blank"
"""The status of an entity whose cells are all empty."""
QUIET = ("censored", "no_event")
"""The meanings under which nothing is said to have happened."""
_FLAGS = dict.fromkeys(("yes", "y", "true", "t"), "1") | dict.fromkeys(("no", "n", "false", "f"), "0")
MOST_OFFERED = 8
_IN_WORDS = {"event": "the event", "competing": "competing", "censored": "censored", "no_event": "no event"}


def with_counts(counts: pd.Series) -> str:
    """Values as "alive (3), dead (2)"."""
    return first_few([f"{shortened(str(value), 40)} ({count:,})" for value, count in counts.items()], 20)


def spelling(value: str) -> str:
    """What `Dead` and `dead`, or `Yes` and `1`, have in common."""
    return _FLAGS.get(value.casefold(), value.casefold())


class Meanings:
    """Looks outcomes up in a mapping, and keeps every meaning that was used, so that a model can too."""

    def __init__(self, mapping: StudyMapping, is_remembered: bool) -> None:
        self.mapping, self.is_remembered = mapping, is_remembered
        self.event_words: list[str] = []
        self._columns = mapping.columns("status", "class", "event_time")
        self._used: dict[str, list[str]] = {meaning: [] for meaning in MEANINGS}
        self._matched: set[str] = set()
        self._shown: list[Notice] = []

    def is_named(self, column: str) -> bool:
        """Whether a column of times is an outcome of its own, and not the time of the status beside it."""
        return self._find(column) is not None

    def of_times(self, column: str) -> str:
        """A column of times is the event, unless it is said to be something else."""
        if meaning := self._find(column):
            self._used[meaning].append(column)
        elif any(key(name) == key(other) for name in self.mapping.named("event") for other in self._columns):
            answers = [Answer(f"{column} competes with it", {"competing": [column]})]
            answers += [
                self._answer({column: "event"}),
                Answer("Leave it out", {"roles": {column: "ignore"}}),
            ]
            raise NeedsOutcomeError(
                f"Another outcome is the event. What is {column}?", self.mapping, answers, {}
            )
        if meaning in (None, "event"):
            self.call_event(column)
        return meaning or "event"

    def of_values(self, column: str, counts: pd.Series, rest: str) -> dict[str, str]:
        """The meaning of each value of a status. `rest` is that of the one value that need not be named."""
        is_flag = {spelling(value) for value in counts.index} <= {"0", "1", BLANK}
        found = self._stated_or_plain(column, list(counts.index), is_flag, rest)
        meanings = {value: meaning for value, meaning in found.items() if meaning}
        if len(meanings) < len(found):
            raise self._question(column, counts, found, rest)
        for value, meaning in meanings.items():
            self._used[meaning].append(f"{column}={value}")
            if meaning == "event":
                is_number = re.fullmatch(r"[-\d.]+", value)
                self.call_event(column if is_flag else f"{column} {value}" if is_number else value)
        shown = [
            f"{value} is {_IN_WORDS[meaning]} ({counts[value]:,})" for value, meaning in meanings.items()
        ]
        self._shown += listed("outcome_values", shown, f"In {column}, {{}}.")
        return meanings

    def of_symbols(self, symbols: Collection[str], outcomes: Collection[str]) -> dict[str, str]:
        """The symbols that end follow-up. Call it last. `outcomes` compete unless they are the event."""
        has_status = bool(self.mapping.columns("status"))
        found = {
            name: meaning
            for meaning in reversed(MEANINGS)
            for name in self.mapping.named(meaning)
            if name not in self._matched
            and not self._is_of_a_column(name)
            and (name in symbols or not has_status)
        }
        for name, meaning in found.items():
            self._used[meaning].append(name)
        self._matched |= found.keys() & symbols
        if "event" not in found.values():
            found[EVENT_SYMBOL] = "event"
        return found | {symbol: "competing" for symbol in outcomes if symbol not in found}

    def call_event(self, words: str) -> None:
        """Note what the user calls the event: `death` for death_date, and nothing for EventTime."""
        name = re.sub(
            r"(?i)[\s_.]*(date|time|_at|_dt|dttm|flag|label)+$|^(date|time)[\s_.]*(of[\s_]+)?", "", words
        )
        if not re.fullmatch(called.ANY_EVENT, key(name)):
            self.event_words.append(name)

    @property
    def notices(self) -> list[Notice]:
        names = self.mapping.named("competing", *QUIET)
        absent = [name for name in names if name not in self._matched and not self.is_remembered]
        return self._shown + listed(
            "absent_outcomes", absent, "Outcomes that were named, but that no entity has: {}."
        )

    def resolved(self) -> StudyMapping:
        """The mapping with every value under its column's name, including those that went without saying."""
        names = {
            meaning: [*used, *filter(self._is_of_a_column, self.mapping.named(meaning))]
            for meaning, used in self._used.items()
        }
        return self.mapping.with_outcomes(names)

    def _is_of_a_column(self, name: str) -> bool:
        return any(name == column or name.startswith(f"{column}=") for column in self._columns)

    def _find(self, column: str, value: str | None = None) -> str | None:
        """The meaning given to a column or, with a `value`, to that value of it."""
        for meaning in MEANINGS:
            for name in self.mapping.named(meaning):
                prefix, _, own = name.partition("=")
                spelled = spelling(own if key(prefix) == key(column) and own else name)
                if key(name) == key(column) if value is None else spelled == spelling(value):
                    self._matched.add(name)
                    return meaning
        return None

    def _stated_or_plain(
        self, column: str, values: list[str], is_flag: bool, rest: str
    ) -> dict[str, str | None]:
        """Each value's meaning if it is stated or goes without saying, and otherwise None."""
        # In a column such as Survived or CNSR, either value may be the event.
        may_be_reversed = is_flag and re.fullmatch(called.NO_EVENT_FLAG, key(column))
        is_one_the_event = is_flag and not may_be_reversed and not self.mapping.named("event")
        found = {value: self._find(column, value) for value in values}
        for value in values:
            if spelling(value) == "1":
                found[value] = found[value] or self._find(column) or ("event" if is_one_the_event else None)
            elif value == BLANK and self.is_remembered:
                found[value] = found[value] or "censored"

        unsaid = [value for value in values if found[value] is None]
        is_rest_named = any(found[value] in QUIET for value in values if value != BLANK) or any(
            name.startswith(f"{column}=") for name in self.mapping.named(*QUIET)
        )
        if len(unsaid) == 1 and not is_rest_named:
            is_plain_zero = spelling(unsaid[0]) == "0" and not may_be_reversed
            if is_plain_zero or {"event", "competing"} & set(found.values()):
                found[unsaid[0]] = rest
        return found

    def _question(
        self, column: str, counts: pd.Series, found: dict[str, str | None], rest: str
    ) -> NeedsOutcomeError:
        is_alone = len(self.mapping.columns("status", "class")) == 1
        names = {value: value if is_alone else f"{column}={value}" for value in found}
        unsaid = [value for value, meaning in found.items() if meaning is None]
        usual = [value for value in unsaid if re.fullmatch(called.NO_OUTCOME, key(spelling(value)))]
        if re.fullmatch(called.NO_EVENT_FLAG, key(column)):
            usual = [value for value in usual if spelling(value) != "0"]

        def answer(event: str | None, others: str) -> Answer:
            left = [value for value in unsaid if value != event]
            quiet = usual or ([] if rest in found.values() else left[:1])
            chosen = {value: rest if value in quiet else others for value in left}
            chosen = chosen if event is None else {event: "event"} | chosen
            return self._answer({names[value]: meaning for value, meaning in chosen.items()})

        answers = [answer(None, "competing"), answer(None, rest)] if self.mapping.named("event") else []
        if "event" not in found.values():
            likely = [value for value in unsaid if value not in usual]
            answers += [answer(value, "competing") for value in likely[:MOST_OFFERED]]
        return NeedsOutcomeError(
            f"The outcome column {column} has these values: {with_counts(counts)}. Each is the event, "
            "a competing outcome (it rules the event out), censored (what came after is unknown) or no "
            f"event. Say which for {first_few(unsaid)}.",
            self.mapping,
            list({answer.meaning: answer for answer in answers}.values()) or [answer(None, rest)],
            {names[value]: int(counts[value]) for value in unsaid},
            column,
        )

    def _answer(self, chosen: dict[str, str]) -> Answer:
        names = {meaning: [name for name in chosen if chosen[name] == meaning] for meaning in MEANINGS}
        words = [f"{first_few(own)}: {_IN_WORDS[meaning]}" for meaning, own in names.items() if own]
        if names["event"]:
            kept = [name for name in self.mapping.named("event") if name in self._matched]
            names["event"] = kept + names["event"]
        return Answer("; ".join(words), {meaning: own for meaning, own in names.items() if own})
