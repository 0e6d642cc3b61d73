"""The names of key columns, as `on` gives them."""

Keys = str | list[str] | None


def key_names(on: Keys) -> list[str]:
    names = [] if on is None else on if isinstance(on, list | tuple) else [on]
    return list(dict.fromkeys(map(str, names)))
