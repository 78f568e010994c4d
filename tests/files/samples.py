"""Small clean tables, and ways to compare what is read from them."""

import io

INTERVALS = """SeriesID,VarID,SymbolID,StartTime,EndTime
3,1,1,2,10.5
3,2,5,4,1400
3,9,999,1500,1501
NA,1,1,3.25,9
007,2,5,1,
1234567890123456789,2,5,7,7
1234567890123456788,1,2,0.1,0.3
"""
LONG = """SeriesID,VarID,TimeStamp,VarVal
3,HR,2024-03-01 10:00:00,80.5
3,Température,2024-03-02 11:00:00,37.25
3,Rhythm,2024-03-02 11:00:00,sinus
NA,HR,2024-03-15 22:30:00,1080
007,HR,2024-03-04 00:00:00,71
"""
EVENTS = """SeriesID,EventTime,EndTime,Censored,Group
3,2024-03-20 10:00:00,,0,p1
NA,,2024-03-21 12:30:00,1,p1
007,,2024-04-02 12:30:00,0,p2
"""
PATTERNS = """STIs,TempRels,VerSupp,HorSupp
[1],[],0.75,1.5
"[1, 5, 999]","['o', 'b', 'b']",0.5,2.25
"['HR, high', 999]",['m'],0.25,1
"""
NAMES = """SymbolID,Variable,State
1,Lactate,high
5,Température,très élevée
"""
LOG = """case_id,activity,timestamp
NA,Triage,2024-03-01T10:00:00Z
NA,Lab,2024-03-01T11:00:00Z
NA,CRP,2024-03-01T11:00:00Z
NA,ICU,2024-03-01T12:00:00Z
B,Triage,2024-03-02T10:00:00Z
"""
XES = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="x"/></global>
<trace><string key="concept:name" value="B"/>
<event><string key="concept:name" value="Triage"/>
<date key="time:timestamp" value="2024-03-02T11:00:00+01:00"/>
</event></trace>
<trace><string key="concept:name" value="NA"/>
<event><string key="concept:name" value="Triage"/>
<date key="time:timestamp" value="2024-03-01T10:00:00Z"/></event>
<event><string key="concept:name" value="Lab"/>
<date key="time:timestamp" value="2024-03-01T11:00:00Z"/></event>
<event><string key="concept:name" value="CRP"/>
<date key="time:timestamp" value="2024-03-01T11:00:00Z"/></event>
<event><string key="concept:name" value="ICU"/>
<date key="time:timestamp" value="2024-03-01T12:00:00Z"/></event>
</trace></log>
"""
FORECAST = """SeriesID,tc,probability,time_to_event
3,3,0.25,1200.5
3,4,0.5,3
NA,5,0.125,
"""
KARMALEGO = "\nstartToncepts\nnumberOfEntities,2\n1,0;\n1,15,8;12,21,246;\n4,1;\n2,15,8;\n"
# A before B, A before C, A before D, B contains C, B meets D, C before D.
TIRPCLO = """1 8 -. 2 2 1 [1-15] 4 [2-15] 4 [21-35]
4 1-2-3-4 <.<.<.c.m.<. 1 1.0 1 [1-2][3-9][4-5][9-12]
"""


def upload(content, name="data.csv"):
    """A file as the app receives it."""
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def rows(cohort, table):
    """A cohort's intervals or measurements as tuples that begin with the ID, without what is missing."""
    frame = getattr(cohort, table)
    frame = frame.assign(entity=cohort.ids[frame["entity"]])
    return [tuple(cell for cell in row if cell == cell) for row in frame.itertuples(index=False)]


def content(cohort):
    """Everything about a cohort that can change a result."""
    tables = (rows(cohort, "intervals"), rows(cohort, "measurements"))
    return cohort.entities.to_csv(), *tables, cohort.axis, cohort.fixed, cohort.event_symbol


def noted(cohort):
    return {notice.kind: notice.count for notice in cohort.notices}
