"""The dashboard, one file per panel."""
