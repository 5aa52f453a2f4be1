"""The tools that describe the driver's tables: table, devices, drivers and diff."""
