"""Pure functions from a trace and a view to batched shapes."""
