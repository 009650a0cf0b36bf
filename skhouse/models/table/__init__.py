"""The ready-made models for tables."""
