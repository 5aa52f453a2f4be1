"""Implements `gensim run`, which checks the OpenCL calls of a program against Beignet."""
