"""The command as a whole process: its time beside Polars, and its memory."""
