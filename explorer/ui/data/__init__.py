"""The Data tab: reading, and each step of the preparation with its controls and its picture."""
