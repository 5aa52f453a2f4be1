"""The `verify` tool, which checks that no local size accepted by a driver loses work-items."""
