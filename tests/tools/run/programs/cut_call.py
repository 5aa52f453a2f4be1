"""Begins a call to gensim, and ends in the middle of it."""

import os
import socket

line = socket.socket(socket.AF_UNIX)
line.connect(os.environ["GENSIM_SESSION"] + "/socket")
line.send(b"x")
