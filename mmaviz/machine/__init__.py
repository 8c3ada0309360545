"""Number formats, tensor-core arithmetic, memories, banks and the trace."""
