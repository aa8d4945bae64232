"""Abstract evaluation of calls, with one summary for each callee and context."""
