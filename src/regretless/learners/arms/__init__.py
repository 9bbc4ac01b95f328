"""Learners that choose one of finitely many arms and see only its loss."""
