"""Independent draws: forward through the network, and backward through an exact plan."""
