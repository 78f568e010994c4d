"""Lines in plain words and the data's units."""

from collections.abc import Mapping

from tirp_core.abstraction.series import spell
from tirp_core.cohort import SymbolName, TimeAxis
from tirp_core.cohort.names import TRENDS
from tirp_core.patterns import Pattern
from tirp_core.scorecard.line import SO_FAR, Line, Sign

Names = Mapping[str, SymbolName]


def line_in_words(line: Line, names: Names, axis: TimeAxis) -> str:
    if line.label:
        return line.label
    what, when = _what(line, names, axis), _when(line, axis)
    if not line.absent and line.window == 0 and (line.relations, line.stages) == ("b", 3):
        return f"{what.removesuffix(' ended')}, and still going on"
    if not line.absent and line.window == 0 and (line.relations, line.stages) == ("f", 2):
        return f"{what}, and both still going on"
    if not line.absent:
        return f"{what}, {when}" if when else what
    when = "so far" if line.window is SO_FAR else when
    if len(line.signs) > 1:
        return f"Not seen {when}: {what}"
    (sign,) = line.signs
    if sign.is_measured and not sign.limits:
        return f"{sign.variable} not measured {when}".strip()
    return f"Not {what}" if sign.fixed else f"No {what} {when}"


def sign_in_words(sign: Sign, names: Names) -> str:
    if sign.symbols:
        return _states(sign, names)
    if sign.equals is not None:
        return f"{sign.variable} is {spell(sign.equals)}"
    if sign.at_least is None:
        return f"{sign.variable} {'measured' if sign.under is None else f'under {spell(sign.under)}'}"
    upper = "or more" if sign.under is None else f"to under {spell(sign.under)}"
    return f"{sign.variable} {spell(sign.at_least)} {upper}"


def _states(sign: Sign, names: Names) -> str:
    states = [names.get(symbol, SymbolName(symbol)) for symbol in sign.symbols]
    first, last = states[0], states[-1]
    if len(states) > 1:
        if first.level is None or last.level is None:
            return " or ".join(state.label for state in states)
        return f"{first.label} or {'above' if last.level > first.level else 'below'}"
    if first.state in TRENDS:
        return f"{first.variable.removesuffix(' trend')} {first.state}"
    return f"{first.variable} {first.detail}" if first.detail else first.label


def _what(line: Line, names: Names, axis: TimeAxis) -> str:
    signs = [sign_in_words(sign, names) for sign in line.signs]
    if not line.relations:
        return " and ".join(signs)
    if (line.relations, line.stages) == ("f", 2):
        return f"{signs[1]} started during {signs[0]}"
    if (line.relations, line.stages) == ("b", 3):
        wait = f"within {axis.in_words(line.gap)} " if line.gap else ""
        return f"{signs[1]} started {wait}after {signs[0]} ended"
    pattern = Pattern(tuple(map(str, range(len(signs)))), line.relations)
    words = pattern.in_words(lambda place: signs[int(place)], line.stages_seen)
    going_on = [signs[place] for place, (_, end) in enumerate(pattern.spans) if end >= line.stages_seen]
    if 0 < len(going_on) < len(signs):
        words += f", with {' and '.join(going_on)} going on"
    return f"{words} (gaps under {axis.in_words(line.gap)})" if line.gap else words


def _when(line: Line, axis: TimeAxis) -> str:
    lasting = 0 if line.relations else line.lasting
    if line.window is SO_FAR:
        when = "at any time so far"
    elif line.window:
        when = f"in the last {axis.in_words(line.window).removeprefix('1 ')}"
    elif lasting or all(sign.fixed for sign in line.signs):
        when = ""
    elif line.relations or not all(sign.is_measured for sign in line.signs):
        when = "now"
    else:
        when = "when last measured"
    return f"for over {axis.in_words(lasting)} {when}".strip() if lasting else when
