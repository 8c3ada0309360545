"""The beats of each kind of step."""
