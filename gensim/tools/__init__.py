"""One folder a tool, with its logic, its result and its report."""
