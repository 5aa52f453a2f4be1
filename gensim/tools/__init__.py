"""gensim's tools. Each package contains one tool's logic, result types and report."""
