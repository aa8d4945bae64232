"""Abstract evaluation of branches, exceptions and loops."""
