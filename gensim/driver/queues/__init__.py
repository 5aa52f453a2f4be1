"""When Beignet runs a queued command, and the race detector that is built on that.

`trace` defines the input. `schedule` works out which commands are certain to run before which
others, and `detector` reports the conflicting calls that nothing orders.
"""
