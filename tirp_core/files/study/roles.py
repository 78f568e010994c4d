"""What a column can be, and which roles make a table."""

_INPUTS = {
    "ignore": "Not used",
    "id": "The entity: a patient, stay, case or machine",
    "time": "When the row was measured or happened, or its interval began",
    "clock": "The time of day, such as 08:30 or 8, for the date in the column before it",
    "known_at": "When the row became known, if that was later",
    "measurement": "A variable with a column of its own",
    "fixed": "An attribute that was known at the start, such as age or sex",
    "birth": "The date of birth, which becomes the age at the start",
    "variable": "The name of what the row measures",
    "value": "The value measured",
    "unit": "The unit of the row's value, or of the measurement that it names or follows",
    "symbol": "The name of an interval, treatment or activity",
    "end": "When the row's interval ended, or the stop of a start-stop row; blank while it goes on",
    "code": "A MEDS code: a variable where the row has a value, and otherwise an instant",
    "lifecycle": "Whether an event log's row starts or completes its activity",
    "item_code": "Dictionary: the code that other tables use",
    "item_name": "Dictionary: what that code is called",
}
_OUTCOMES = {
    "event_time": "Outcome: when it came; blank if it did not, unless a status says which",
    "status": "Outcome: how follow-up ended. Each value is the event, competing, censored or no event",
    "class": "Outcome: 1 if the event ends the record, 0 if there is none",
    "event_flag": "Outcome: 0 on each row before the event, 1 from then on",
    "remaining_life": "Outcome: the time from the last observation to the event",
    "follow_start": "Follow-up: time zero; earlier rows are history",
    "follow_end": "Follow-up: its end",
    "censored": "Follow-up: 1 if what came after its end is unknown",
    "competing": "Follow-up: 1 if it ended in something that rules the event out",
    "group": "Entities that belong together, such as one patient's stays",
}
ROLES = _INPUTS | _OUTCOMES
OUTCOME_ROLES = frozenset(_OUTCOMES)
EVENT_ROLES = ("event_time", "status", "class", "event_flag", "remaining_life")
"""The roles that say who had the event."""
TIME_ROLES = ("time", "known_at", "end", "event_time", "follow_start", "follow_end", "birth")
STATED_ROLES = OUTCOME_ROLES | {"id", "clock", *TIME_ROLES}
"""The roles that define the study, so that only the user or a standard layout may give them."""
REPEATABLE = ("ignore", "measurement", "fixed", "value", "unit", "clock", "item_name", "event_time", "status")
NEEDS = {
    "measurement": ("time",),
    "symbol": ("time",),
    "code": ("time",),
    "known_at": ("time",),
    "event_flag": ("time",),
    "end": ("time",),
    "clock": TIME_ROLES,
    "variable": ("value", "symbol"),
    "value": ("variable", "code"),
    "unit": ("value", "measurement"),
    "lifecycle": ("symbol",),
    "item_code": ("item_name",),
    "item_name": ("item_code",),
}
"""For some roles, the others of which their table must have one."""
