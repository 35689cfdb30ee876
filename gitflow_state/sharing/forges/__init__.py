"""The forges, each reached through its makers' program, which holds the login."""
