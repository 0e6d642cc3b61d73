"""All that is asked of the user's connection. None of it runs the user's SQL."""
