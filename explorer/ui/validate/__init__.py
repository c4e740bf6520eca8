"""The Validate tab: whether clusters are apart, and whether they hold when something is disturbed."""
