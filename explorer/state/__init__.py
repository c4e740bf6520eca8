"""What one browser tab holds. No widgets."""
