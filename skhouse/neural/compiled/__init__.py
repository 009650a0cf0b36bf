"""Tracing, the compilation cache, and the loops that train and predict."""
