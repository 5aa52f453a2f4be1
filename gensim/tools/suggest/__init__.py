"""The `suggest` tool, which recommends local sizes for a given global size."""
