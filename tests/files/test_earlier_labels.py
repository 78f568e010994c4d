"""A model from before units were read in cells had texts such as 5 mg as states."""

import numpy as np
import pandas as pd

from tirp_core import EventPredictor, load_model
from tirp_core.files import read_raw


def test_a_model_without_a_study_still_reads_its_states_as_texts(tmp_path):
    doses = np.random.default_rng(0).choice(["5 mg", "10 mg", "20 mg"], 400)
    rows = pd.DataFrame({"SeriesID": np.arange(400) // 10, "TimeStamp": np.arange(400) % 10, "Dose": doses})
    events = pd.DataFrame({"SeriesID": range(20), "EventTime": 10})
    as_texts = read_raw(rows, events=events, study={"tables": [], "labels": ["Dose"]})
    model = EventPredictor(horizon=3, top=5).fit(as_texts)
    model.study_ = None
    model.save(tmp_path / "earlier.tirp")
    cohort = read_raw(rows, study=load_model(tmp_path / "earlier.tirp").study_)
    assert cohort.measurements["text"].tolist() == doses.tolist()
