"""Questions over many launches: verify, diff, suggest, check and the cross-check's comparison."""
