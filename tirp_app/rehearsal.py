"""An unseen chart and table, drawn while the visitor waits for something else.

A browser takes about two seconds to load Plotly and the data grid and to run them for the first time.
"""

import pandas as pd
import streamlit as st

from tirp_core.views.theme import PLOTLY_CONFIG, figure


def rehearse() -> None:
    # style.css hides it.
    with st.container(key="rehearsal"):
        st.dataframe(pd.DataFrame({"x": [0]}))
        st.plotly_chart(figure().add_bar(y=[1]).add_scatter(y=[0, 1]), config=PLOTLY_CONFIG)
