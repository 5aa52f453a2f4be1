"""Files, folders, signals, progress and optional packages."""
