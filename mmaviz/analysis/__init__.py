"""Reads traces: conflicts, their fixes, and where an element has been."""
