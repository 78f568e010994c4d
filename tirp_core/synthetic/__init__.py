"""The demo: synthetic intensive-care stays. No value in it comes from a real person."""

from tirp_core.synthetic.demo import DEMO_EVENT, DEMO_HORIZON, demo_cohort, demo_folder
from tirp_core.synthetic.stays import demo_tables

__all__ = ["DEMO_EVENT", "DEMO_HORIZON", "demo_cohort", "demo_folder", "demo_tables"]
