"""The Names tab: help in naming cells, and the record of what was done to them."""
