"""Learners that choose points of a convex set and see only their losses."""
