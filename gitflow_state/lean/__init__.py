"""`next` and the hooks: the standard library only, until one of them needs an action."""
