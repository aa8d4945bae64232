"""Context-sensitive analysis of calls, with one summary for each callee and abstract arguments."""
