"""Writing the results, and any plot, to a folder."""
