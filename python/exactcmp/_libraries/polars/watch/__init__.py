"""The watch's hooks on Polars."""

from exactcmp._libraries.polars.watch import frames, series
from exactcmp._watch.hooks import Hooks


def install(hooks: Hooks) -> None:
    series.install(hooks)
    frames.install(hooks)
