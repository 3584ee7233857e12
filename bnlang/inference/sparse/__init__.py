"""Runs a plan as compiled loops over its nonzero products. It suits a plan that is run many times."""
