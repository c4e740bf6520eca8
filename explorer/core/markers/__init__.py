"""Genes that tell clusters apart."""
