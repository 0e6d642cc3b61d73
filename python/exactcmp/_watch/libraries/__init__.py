"""The hooks and checks for each watched library. Each has an `install(hooks)`."""
