"""Abstract values: their kinds, their order, and their notation."""
