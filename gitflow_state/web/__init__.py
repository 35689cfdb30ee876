"""The inbox: a door for a person's browser, on the loopback address."""
