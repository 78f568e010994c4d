"""Raw measurements into intervals of named states.

To fit, `fitted` decides which variables are used: `giveaways` bars those written with hindsight, `candidates`
fits each one's rule, and `budget` keeps their intervals few. A rule is a `Variable`, and `states` applies
them all to a cohort.
"""

from tirp_core.abstraction.abstraction import AbstractedCohort, Abstraction
from tirp_core.abstraction.cuts import METHODS
from tirp_core.abstraction.giveaways import find_giveaways
from tirp_core.abstraction.strength import input_strengths
from tirp_core.abstraction.variable import Variable

__all__ = ["METHODS", "AbstractedCohort", "Abstraction", "Variable", "find_giveaways", "input_strengths"]
