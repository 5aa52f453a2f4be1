"""The tools that describe Beignet's device tables: `table`, `devices`, `drivers` and `diff`."""
