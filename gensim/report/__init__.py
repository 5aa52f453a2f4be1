"""Results as text, Markdown, CSV and pictures. Each module turns one kind of answer into a `Report`."""
