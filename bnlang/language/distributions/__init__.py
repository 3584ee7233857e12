"""What stands after `~` or `=`, turned into the model's distributions. `catalogue` lists the named ones."""
