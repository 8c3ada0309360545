"""Instructions as data: spelling, targets, operands and fragments."""
