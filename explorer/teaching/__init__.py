"""Lessons: their text files, and questions that are checked against the screen."""
