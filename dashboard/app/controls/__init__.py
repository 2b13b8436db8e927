"""Panel's own widgets, tied to the store; and the few that it is too slow for."""
