"""`gensim explain`: diagnoses a pasted bug report, error message or device listing."""
