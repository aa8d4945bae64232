"""Ways to see an analysis: an offline page, Graphviz, and Jupyter's display. The modules load on first use."""
