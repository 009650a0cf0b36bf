"""The ready-made model for lag windows."""
