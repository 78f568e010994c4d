from tirp_core.evaluation.breakdowns import horizons_to_judge  # noqa: F401
