"""Paints shapes, as pixels or as vectors."""
