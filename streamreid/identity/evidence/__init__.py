"""How likely it is that stays are one person: pure functions, and the statistics that they rest on."""
