"""The saved document, and how it becomes a trace."""
