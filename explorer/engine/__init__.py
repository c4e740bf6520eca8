"""Stages and their keys, the cache and background jobs."""
