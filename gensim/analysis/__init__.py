"""Questions over many launches: limits, verify, diff, suggest, check and the cross-check's comparison."""
