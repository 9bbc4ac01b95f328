"""Convex sets, regularizers, and the regularized step that joins them."""
