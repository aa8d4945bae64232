"""What the passes know of a typed program: effects, aliases and liveness."""
