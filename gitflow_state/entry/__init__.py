"""The fast doors: `next`, Git's hooks and the hosts' hooks. They start on the standard library."""
