"""The steps of `check` and `rewrite`, one to a file. `pipeline` lists them in order."""
