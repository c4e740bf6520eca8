"""From counts to principal components."""
