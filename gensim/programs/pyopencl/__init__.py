"""The way in that needs no C compiler: hooks in pyopencl, which carry its calls to a session and hold no rule."""
