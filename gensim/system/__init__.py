"""Files, folders, child processes and progress."""
