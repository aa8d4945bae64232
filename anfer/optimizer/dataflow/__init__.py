"""What the passes know of a typed program: calls, effects and aliases."""
