"""The watch's hooks on Polars."""

from exactcmp._watch.hooks import Hooks
from exactcmp._watch.libraries.polars import frames, series


def install(hooks: Hooks) -> None:
    series.install(hooks)
    frames.install(hooks)
