"""The `dispatch` and `decode` tools, which show the threads and lanes of a launch or a walker."""
