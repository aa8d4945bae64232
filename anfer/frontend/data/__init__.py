"""The data files that checked code reads: which may be looked at, and what their real readers say."""
