"""What the cells are called, and what they might be called."""
