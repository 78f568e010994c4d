"""What columns are often called, as patterns over `headers.key`. They only suggest, or raise a question."""

_NUMBERED = r"(id|no|nr|num|number|key|ref)?"
_PERSON = r"patient|pat|pt|subject|person|mrn"
# From the narrowest to the widest: with a stay and a patient, the stay is the entity.
IDS = (
    rf"(series|(icu)?stay|encounter|enc|visit|h?adm(ission)?|episode|case|run){_NUMBERED}",
    rf"({_PERSON}|entity|unit|machine|engine|device|customer|user){_NUMBERED}",
    r".*id",
)
GROUP = rf"({_PERSON}){_NUMBERED}|group(id)?"
STATUS = (
    r"class|.*label|outcome|target|.*status|event|died|dead|death|failed|failure|.*expireflag"
    r"|(event)?(flag|indicator|occurred|observed)"
)
REMAINING_LIFE = r"rul|remaining.*|timetofailure|ttf"
CENSORED = r"(is)?censor.*|lost.*"
NO_EVENT_FLAG = r"(is)?(cens|censor(ed|ing)?|cnsr|alive|living|survived|survivor|eventfree)(flag|ind|yn)?"
VALUE = r"(var|num|numeric|text|lab|result|obs)?val(ue)?(num)?|result|reading"
UNIT = r"(value|val|result|lab)?(units?|uom)(name)?"
VARIABLE = (
    r"var(iable)?(id|name)?|item(id|name)?|(lab)?test(name|code)?|lab(name)?|param(eter)?|analyte"
    r"|measure(ment)?|vital(sign|name)?|signal|sensor|feature|code|assay|metric"
)
SYMBOL = r"symbol(id)?|(drug|med|medication|treatment|procedure|activity|event)(name|type|code)?|state"
START = r"(start|begin|from).*|.*(start|started|begin)"
END = r"(end|stop|until|finish).*|to|.*(end|stop)"
TIME = rf".*(time|date|stamp|dttm).*|t|ts|cycles?|hours?|days?|weeks?|months?|minutes?|step|{START}|{END}"
ELAPSED = r".*(second|minute|hour|day|week|month|elapsed|offset).*|.*(secs|mins|hrs|los)"
TIME_OF_DAY = r"clock(hours?|time)?|(hours?|time)ofday|hour|hh(mm)?"
TIME_OF_DAY_OR_DURATION = r"hours|time|h"
STORED = r"(known|stored?|(report|record|enter|chart|result|verifi|fil)ed|available)(at|on|day|hour)?"
DISCHARGE = r".*disch.*|outtime"
STEADY_TIMES = {
    "birth": r".*birth.*|dob",
    "event_time": r"event(time|date|at)|.*(death|dth|died|onset|outcome|fail|sepsis|arrest|shock).*|dod",
    "follow_end": rf"{DISCHARGE}|.*(followup|lastseen|lastcontact|censor|surv).*|futime|fuend",
    "follow_start": r".*(admit|admission|enrol|baseline|entry|indexdate).*|intime",
}
KNOWN_AT_START = r"age|sex|gender"
AMOUNT = r".*(dose|dosage|bolus|infusion|intake|output|urine|drain|steps|count|flow|speed|power|amount).*"
BOOKKEEPING = r"unnamed\d+|index|row|.*(name|comment|notes?)|(row|record|event|order|item|lab.*|spec.*)?id"
NO_OUTCOME = r"0|blank|none|alive|living|surviv.*|censor.*|noevent|eventfree|ongoing|active"
ANY_EVENT = r"|event|status|class|outcome|target|y|t|end|stop|column\d+"
