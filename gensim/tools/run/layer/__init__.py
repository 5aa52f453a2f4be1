"""An OpenCL layer in C that forwards a program's calls to a gensim session.

The layer contains none of Beignet's rules. The session applies them and answers each call.
"""
