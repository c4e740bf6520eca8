"""How two groupings of the same cells differ."""
