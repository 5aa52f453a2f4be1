"""The calculator: its views, its static files and its build."""
