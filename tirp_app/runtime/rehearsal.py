"""An unseen chart and table, drawn while the visitor waits for something else.

A browser takes about two seconds to load Plotly and the data grid and to run them for the first time.
"""

import pandas as pd
import streamlit as st

from tirp_core.views.theme import PLOTLY_CONFIG, figure


def rehearse() -> None:
    chart = figure("x", "y").add_bar(y=[1, 2], text=["a", "b"]).add_scatter(y=[0, 1])
    chart.add_shape(type="line", x0=0, x1=1, y0=0, y1=1)
    # style.css hides it.
    with st.container(key="rehearsal"):
        st.dataframe(pd.DataFrame({"x": [0]}))
        st.plotly_chart(chart, config=PLOTLY_CONFIG)
