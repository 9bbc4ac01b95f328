"""Replay and simulation: a learner meets an environment, and a judge counts the regret."""
