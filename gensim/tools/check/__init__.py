"""The `check` tool, which checks an application's kernel launches on many GPUs."""
