from tirp_core.evaluation.papers_protocol import TAUS, W_STEPS  # noqa: F401
