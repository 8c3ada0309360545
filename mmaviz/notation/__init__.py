"""Reads and writes the notations that kernel authors use."""
