"""Nearest neighbours and the graphs built on them."""
