"""Sends gensim only the first byte of a call, and then exits."""

import os
import socket

connection = socket.socket(socket.AF_UNIX)
connection.connect(os.environ["GENSIM_SESSION"] + "/socket")
connection.send(b"x")
