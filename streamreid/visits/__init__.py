"""Who came, for how long and where: the log of visits, zones and reports."""
