import pandas as pd

from tirp_app.ui.widgets import _with_percentages, percent_column


def test_a_table_never_contradicts_the_percentage_in_a_sentence():
    shares = pd.DataFrame({"risk": [0, 1e-7, 0.0004, 0.00099, 0.0042, 0.186, 0.994, 0.996, 0.99999, 1]})
    shown = _with_percentages(shares, {"risk": percent_column("Risk")})
    assert shown["risk"].tolist() == [0, 0.01, 0.04, 0.09, 0.4, 19, 99, 99.6, 99.9, 100]
