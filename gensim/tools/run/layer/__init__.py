"""The way in for any program: an OpenCL layer in C, which carries its calls to a session and holds
no rule.
"""
