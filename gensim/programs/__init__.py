"""Users' running programs: one engine that answers them, two ways in, and one outcome that gives the exit status."""
