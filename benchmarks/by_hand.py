"""What a user would write instead: pandas features and XGBoost on a PhysioNet 2019 file.

It fits 200 trees of depth 4 on about 150 columns, on four folds and then on all. With a second file, it
prints its AUROC there for sepsis within 12 hours.
"""

import sys

import numpy as np
import pandas as pd
import xgboost
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

FIXED = ["Age", "Gender", "Unit1", "Unit2", "HospAdmTime", "ICULOS"]
VITALS = ["HR", "O2Sat", "Temp", "SBP", "MAP", "DBP", "Resp", "FiO2"]


def features(path):
    table = pd.read_parquet(path).sort_values(["patient_id", "ICULOS"], ignore_index=True)
    stay, hour = table["patient_id"], table["ICULOS"]
    onset = hour.where(table["SepsisLabel"] == 1).groupby(stay).transform("min") + 6
    measured = table.drop(columns=[*FIXED, "patient_id", "SepsisLabel"])
    latest = measured.groupby(stay).ffill()
    measured_at = measured.notna().mul(hour, axis=0).where(measured.notna())
    since = measured_at.groupby(stay).ffill().rsub(hour, axis=0)
    recent = latest[VITALS].groupby(stay).rolling(6, min_periods=1)
    parts = [table[FIXED], latest, since, measured.notna().groupby(stay).cumsum()]
    parts += [getattr(recent, name)().droplevel(0) for name in ("mean", "min", "max", "std")]
    parts.append(latest[VITALS] - latest[VITALS].groupby(stay).shift(6))
    columns = pd.concat(parts, axis=1).to_numpy(np.float32)
    # A row is known an hour later, and the forecast must come before the onset.
    scored = ~(hour + 1 >= onset).to_numpy()
    return columns[scored], (onset - hour - 1 <= 12).to_numpy()[scored], stay[scored]


def fit(columns, labels):
    return xgboost.XGBClassifier(n_estimators=200, max_depth=4, learning_rate=0.05).fit(columns, labels)


if __name__ == "__main__":
    columns, labels, stays = features(sys.argv[1])
    out_of_fold = np.zeros(len(labels))
    for kept, held in GroupKFold(4).split(columns, labels, stays):
        out_of_fold[held] = fit(columns[kept], labels[kept]).predict_proba(columns[held])[:, 1]
    model = fit(columns, labels)
    print(f"{columns.shape[1]} columns; AUROC {roc_auc_score(labels, out_of_fold):.3f} out of fold")
    if sys.argv[2:]:
        columns, labels, _ = features(sys.argv[2])
        print(f"AUROC {roc_auc_score(labels, model.predict_proba(columns)[:, 1]):.3f} on the test file")
