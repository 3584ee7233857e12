"""From factors to a plan: a tree of pairwise contractions whose cost is known before it runs."""
