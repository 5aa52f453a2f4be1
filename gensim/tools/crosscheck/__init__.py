"""`gensim crosscheck`: probes a real OpenCL device and compares it with gensim's predictions."""
