"""XGBoost, which is imported only for training."""

from types import ModuleType

from tirp_core.errors import TirpError


def load_xgboost() -> ModuleType:
    try:
        import xgboost
    except ValueError as error:  # XGBoostError, which cannot be named before the import works
        raise TirpError(
            "XGBoost could not start, most likely for lack of the OpenMP runtime. On macOS, install it with "
            "`brew install libomp`; on Linux, it is the package libgomp1."
        ) from error
    return xgboost
