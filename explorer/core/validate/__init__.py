"""How well clusters hold."""
