"""Learners that see the whole loss vector, or the gradient."""
