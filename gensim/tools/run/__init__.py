"""Users' running programs: the session that answers their calls, and the outcome that gives the
exit status.
"""
