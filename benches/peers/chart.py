"""The README's chart: the time per row of `lt`, ours beside each library's own."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .case import Case, Outcome
from .comparisons import ours_on
from .harness import Timing

JOB = "lt"
OURS, PEER, INK, WRONG = "#0b6bcb", "#a9b1ba", "#1f2328", "#b3261e"
BAR_HEIGHT, GROUP_GAP = 1.0, 0.7


def draw_bar(axes: Axes, case: Case, timing: Timing, position: float) -> None:
    time = case.in_unit(timing)
    bars = axes.barh(position, time, BAR_HEIGHT * 0.92, color=OURS if timing.is_ours else PEER)
    (label,) = axes.bar_label(bars, [f"{time:.2f}"], padding=4, weight="bold")
    axes.annotate(
        f"{timing.wrong_rows:,} rows wrong" if timing.wrong_rows else "exact",
        (1, 0),
        xycoords=label,
        xytext=(7, 0),
        textcoords="offset points",
        verticalalignment="bottom",
        color=WRONG if timing.wrong_rows else INK,
    )


def figure(outcome: Outcome) -> Figure:
    case, timings = outcome.case, outcome.timings[JOB]
    # An opaque background keeps the text legible on a dark page too.
    chart = Figure(figsize=(8, 4.8), layout="constrained", facecolor="white")
    axes = chart.subplots()
    position, ticks = 0.0, {}
    for peer in timings.values():
        if peer.is_ours:
            continue
        group = [timings[name] for name in (ours_on(peer.name), peer.name) if name in timings]
        ticks[peer.name] = position + BAR_HEIGHT * (len(group) - 1) / 2
        for timing in group:
            draw_bar(axes, case, timing, position)
            position += BAR_HEIGHT
        position += GROUP_GAP

    axes.set_yticks(list(ticks.values()), list(ticks))
    axes.set_ylim(position - GROUP_GAP, -BAR_HEIGHT)
    axes.set_xlim(0, 1.4 * max(map(case.in_unit, timings.values())))
    axes.set_xlabel("Nanoseconds per row (shorter is faster)")
    axes.set_title(f"Float64 < Int64 on {case.rows:,} IDs", loc="left", weight="bold")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    keys = [Patch(color=OURS, label="exactcmp"), Patch(color=PEER, label="The library's own")]
    axes.legend(handles=keys, loc="upper right", frameon=False)
    return chart


def save(outcome: Outcome, path: Path) -> None:
    # Without the salt and with a date, the same timings would give a different file each time.
    with mpl.rc_context({"svg.hashsalt": "exactcmp", "text.color": INK}):
        figure(outcome).savefig(path, format="svg", metadata={"Date": None, "Creator": None})
