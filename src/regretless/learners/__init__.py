"""Learners: the ask/tell shell once, and one file an algorithm."""
