"""A room of students on one computer: who gets in, what is computed ahead, and the server."""
