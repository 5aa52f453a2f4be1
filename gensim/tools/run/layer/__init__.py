"""An OpenCL layer in C, which carries any program's calls to a session and holds no rule."""
