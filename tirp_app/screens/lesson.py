"""The parts of the Learn page. Every number in them is computed as it is shown."""

import streamlit as st

from tirp_app.screens.timeline import player
from tirp_app.state.demo import demo_results
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import escape
from tirp_app.ui.widgets import chart, remember, switch
from tirp_core.patterns import RELATIONS, Pattern, relation_between
from tirp_core.views.lesson import example, figures, sums
from tirp_core.views.player.reasons import awaited_words
from tirp_core.views.sentences import percent, signed

_LAST = 12
_COUNTED = "Counted here"


def _play(key: str, tc: int, height: int, *, reasons: bool) -> None:
    place = player.Place(example.step_of(tc), visit=key)
    player.show(example.timeline(), place, key, height=f"{height}px", reasons=reasons)


def intervals() -> None:
    st.markdown(
        "A record is a set of **intervals**: stretches of time in which something held, such as a fever or a "
        "drug. This entity has three kinds, A, B and C. We want to foresee an **event** from them."
    )
    st.markdown(
        "**Drag the current time, or press play.** A forecast may use only the starts and ends before it. "
        "An interval that ends in a point is still going on: its end is not known yet."
    )
    _play("lesson intervals", 60, 250, reasons=False)


def relations() -> None:
    st.markdown(
        "Any two intervals, taken in order of start and then of end, stand in exactly one of **seven "
        "relations**. **Move their ends** and find all seven."
    )
    sliders, drawing = st.columns([1, 2], gap="large")
    with sliders:
        a, b = (
            remember(st.slider, name, key=f"lesson {name}", default=ends, min_value=0, max_value=_LAST)
            for name, ends in (("Interval A", (1, 6)), ("Interval B", (4, 10)))
        )
    with drawing:
        chart(figures.relation_figure(a, b, _LAST), "relation")
    if a[0] == a[1] or b[0] == b[1]:
        st.info("An interval needs some length. In real data, an instant is taken to last one tick.")
        return
    (first, earlier), (second, later) = sorted([(a, "A"), (b, "B")])
    found = relation_between(first, second)
    st.subheader(f"{earlier} {RELATIONS[found]} {later}", anchor=False)
    seen = current().settings.setdefault("lesson relations", set())
    seen.add(found)
    st.markdown(
        " ".join(
            f":blue-badge[✓ {name} ({code})]" if code in seen else f":gray-badge[{name} ({code})]"
            for code, name in RELATIONS.items()
        )
    )


def _prefix_choice() -> tuple[Pattern, int]:
    patterns = example.patterns()
    at = remember(
        st.radio,
        "Pattern",
        key="lesson pattern",
        default=0,
        options=range(len(patterns)),
        format_func=lambda at: f"Pattern {at + 1}: {example.in_words(patterns[at])}",
    )
    stages = range(1, patterns[at].prefixes + 1)
    return patterns[at], remember(
        st.select_slider, "Stages seen", key="lesson stages", default=2, options=stages
    )


def _spelled(pattern: Pattern, stages_seen: int) -> str:
    return " < ".join(f"({figures.tieps(pattern, stage)})" for stage in range(stages_seen))


def stages() -> None:
    st.markdown(
        "A **pattern** (TIRP) is a few intervals with a relation for every pair, ending in the event. It "
        "unfolds in **stages**: its starts (+) and ends (\N{MINUS SIGN}) in time order, simultaneous ones "
        "together. The stages seen so far are a **prefix**. **Move the slider** to let the pattern unfold."
    )
    choice, drawing = st.columns([1, 2], gap="large")
    with choice:
        pattern, seen = _prefix_choice()
    with drawing:
        chart(figures.stages_figure(pattern, seen), "stages")
    st.subheader(f"Prefix: {_spelled(pattern, seen)}", anchor=False)
    st.markdown(f"Awaited next: {awaited_words(pattern, seen, example.label)}.")


def live() -> None:
    st.markdown(
        "An **instance** is a choice of the entity's own intervals that fits a prefix. It is **live** while "
        "it could still be extended: until one of its open intervals ends, when it lives on only if that "
        "end was the next stage. **Drag the current time** to see instances begin, grow and die, and "
        "**choose one** to outline its intervals."
    )
    _play("lesson live", example.TC, 420, reasons=True)


def counting() -> None:
    st.markdown(
        "How likely is a prefix to go on to the event? The simplest answer, **SCPM**, counts training "
        "entities: those that hold the whole pattern, over those that hold the prefix. Entities 2 to 8 are "
        "synthetic. **Change the prefix**, and check the count against the records."
    )
    choice, drawing = st.columns([1, 2], gap="large")
    with choice:
        pattern, seen = _prefix_choice()
        held = example.holding(pattern, seen)
        prefix, whole = held.index[held["prefix"]], held.index[held["whole"]]
        st.markdown(
            f"The prefix is {_spelled(pattern, seen)}.\n\n"
            f"Entities that hold it: {', '.join(prefix)}  \nWith the whole pattern: {', '.join(whole)}"
        )
        st.subheader(f"SCPM = {len(whole)} / {len(prefix)} = {len(whole) / len(prefix):.2f}", anchor=False)
    with drawing:
        chart(figures.records_figure(held), "records")


def aggregation() -> None:
    instances = example.counted_instances()
    st.markdown(
        f"At time {example.TC}, {len(instances)} instances are live. Each has a **probability**, counted as "
        "in the last part, and an **event time**: its latest stage plus the mean wait from that stage to the "
        "event, in the records that completed the pattern. A **rule** makes one forecast of them. **Move the "
        "sliders** and follow each rule's sum."
    )
    sources = {
        _COUNTED: [(round(one.probability, 2), one.event_time) for one in instances],
        "The reference's picture": example.PUBLISHED,
    }
    source = switch("Start from", "lesson source", sources)
    answers = []
    for number, column in enumerate(st.columns(len(instances), border=True)):
        one, (probability, time), key = (
            instances[number],
            sources[source][number],
            f"lesson {source} {number}",
        )
        with column:
            st.caption(
                f"**{number + 1}** · pattern {one.pattern + 1}  \nstages at {sums.listing(one.stage_times)}"
            )
            chosen = st.slider("Probability", 0.01, 0.99, float(probability), key=f"{key} probability")
            answers.append((chosen, st.slider("Event time", example.TC + 1, 150, time, key=f"{key} time")))
            if source == _COUNTED:
                st.caption(sums.origin(one))
    st.table(sums.rule_table(answers), hide_index=True)
    st.caption("A rule's score ranks moments, but is no calibrated risk.")
    drawing, waits = st.columns(2, gap="large")
    with drawing:
        chart(figures.aggregation_figure(answers, sums.forecasts(answers)), "aggregation")
    waits.table(sums.wait_table(instances), hide_index=True)


def scorecard() -> None:
    st.markdown(
        "A rule gives a score, but not a risk. So the default model keeps the few prefixes that tell most, "
        "gives each a **window** and whole **points**, and reads the risk from their total. This "
        "**scorecard** was learnt from the synthetic demo's stays. **Tick the lines** that hold for a "
        "patient of your own."
    )
    demo = run_job("Learning the demo's scorecard", demo_results, on=())
    if demo is None:
        return
    model = demo.trained
    card = model.require_scorecard()
    lines, working = st.columns([3, 2], gap="large")
    with lines.container(gap=None):
        held = [
            line.points
            for line in sorted(card.lines, key=lambda line: -line.points)
            if remember(
                st.checkbox,
                f"**{signed(line.points)}** {escape(line.text)}",
                key=f"lesson {line.text}",
                default=False,
            )
        ]
    with working:
        clock = dict(card.clock_table()[["text", "points"]].itertuples(index=False))
        elapsed = remember(
            st.selectbox,
            "Time so far",
            key="lesson time",
            default=next(iter(clock)),
            options=list(clock),
            format_func=lambda text: f"{text}: {signed(clock[text])}",
        )
        parts = [*held, clock[elapsed]]
        risk = float(card.risk(sum(parts)))
        st.subheader(sums.total(parts), anchor=False)
        side, level = "above" if risk > model.threshold_ else "not above", percent(model.threshold_)
        st.markdown(
            f"The risk is **{escape(percent(risk))}**, {side} the alarm threshold of {level}. "
            f"{sums.risk_working(card, sum(parts))}"
        )


PARTS = {
    "1 Intervals": intervals,
    "2 Relations": relations,
    "3 Stages and prefixes": stages,
    "4 Live instances": live,
    "5 Counting": counting,
    "6 Aggregation": aggregation,
    "7 Scorecard": scorecard,
}
