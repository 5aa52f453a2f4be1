"""Says what a pasted bug report means."""
