"""Shows what Beignet's compiler makes of each kernel in a source."""
