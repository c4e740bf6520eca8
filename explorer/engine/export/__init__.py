"""What goes to the paper, and to the user's own tools."""
