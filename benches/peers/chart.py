"""The README's chart: speed against size, for each library."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from .contenders import LIBRARIES, POLARS, STREAMING, ours_on
from .harness import Timing

OURS, PEER, INK = "#0b6bcb", "#d1680f", "#1f2328"
ROW_TICKS = {8: "8", 1000: "1,000", 2**16: "65,536", 2**25: "33.6 M"}
SPEED_TICKS = {1e6: "1 M", 1e7: "10 M", 1e8: "100 M", 1e9: "1 G"}


def figure(timings: Mapping[int, Mapping[str, Timing]], reading: str) -> Figure:
    # An opaque background keeps the text legible on a dark page too.
    chart = Figure(figsize=(9, 6), layout="constrained", facecolor="white")
    panels = chart.subplots(2, 2, sharex=True, sharey=True).flat
    for library, axes in zip(LIBRARIES, panels, strict=True):
        lines = [
            (reading, "Only reading the columns", INK, ":"),
            (ours_on(library), "exactcmp: exact", OURS, "-"),
            (library, "Its own <: half of the rows wrong", PEER, "-"),
        ]
        if library == POLARS:
            lines.append((ours_on(STREAMING), "exactcmp, streaming", OURS, "--"))
            lines.append((STREAMING, "Its own <, streaming", PEER, "--"))
        for name, label, colour, style in lines:
            speeds = [rows / each[name].seconds for rows, each in timings.items()]
            axes.loglog(list(timings), speeds, style, color=colour, label=label)
        axes.set_title(library, loc="left", weight="bold")
        axes.set_xticks(list(ROW_TICKS), list(ROW_TICKS.values()))
        axes.set_yticks(list(SPEED_TICKS), list(SPEED_TICKS.values()))
        axes.set_ylim(2e5, 1e10)
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        if library == POLARS:
            chart.legend(handles=axes.lines, loc="outside upper center", ncols=3, frameon=False)
    chart.supxlabel("Rows of Float64 < Int64")
    chart.supylabel("Rows per second (higher is faster)")
    return chart


def save(timings: Mapping[int, Mapping[str, Timing]], reading: str, path: Path) -> None:
    # Without the salt and with a date, the same timings would give a different file each time.
    with mpl.rc_context({"svg.hashsalt": "exactcmp", "svg.fonttype": "none", "text.color": INK}):
        metadata = {"Date": None, "Creator": None}
        figure(timings, reading).savefig(path, format="svg", metadata=metadata)
