"""Maps as integer tables: thread and slot to element, element to offset."""
