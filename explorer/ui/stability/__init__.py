"""The Stability tab: what becomes of the clusters when the cells, the counts or the graph are disturbed."""
