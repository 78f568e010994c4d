"""A command stops for what is not stated, and prints the flags that state it."""

import pandas as pd


def pasted(tirp, command, answer=0):
    lines = tirp(command, succeeds=False).err.splitlines()
    return f"{command} {[line for line in lines if line.startswith('    --')][answer]}"


def test_pasted_flags_lead_to_a_model_that_reads_new_files_alone(tirp):
    raw, events = pd.read_csv("raw.csv"), pd.read_csv("events.csv").set_index("SeriesID")["EventTime"]
    visits = raw[raw["VarID"] == "Lactate"].set_axis(["patient", "test", "hour", "result"], axis=1)
    ends = events.fillna(raw.groupby("SeriesID")["TimeStamp"].max() + 1)
    how = events.notna().map({True: "in shock", False: "alive"})
    visits.to_csv("lab results.csv", index=False)
    pd.DataFrame({"futime": ends, "status": how}).rename_axis("patient").to_csv("ends.csv")

    command = pasted(tirp, pasted(tirp, "map 'lab results.csv' ends.csv"))
    assert "--event 'in shock' --censored alive" in command
    shown = tirp(f"{command} --out study.json").out
    assert f"{events.count()} (" in shown and "X in shock at" in shown and "Lactate" in shown

    data = "--table 'lab results.csv' --table ends.csv --mapping study.json"
    tirp(f"train {data} --horizon 8 --max-size 2 --top 3 --out model.tirp")
    visits.to_csv("today.csv", index=False)
    tirp("predict model.tirp --table today.csv --until 200 --out forecast.csv")
    assert pd.read_csv("forecast.csv").groupby("SeriesID")["tc"].max().eq(200).all()
