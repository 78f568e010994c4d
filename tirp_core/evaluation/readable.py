from tirp_core.evaluation.wording import SMALL, breakdown, papers, reduced  # noqa: F401
