"""The few events that are worth acting on. They follow from the visits as those are recorded."""
