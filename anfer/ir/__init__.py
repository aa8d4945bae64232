"""Graphs, nodes and the core primitives."""
