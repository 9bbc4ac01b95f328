"""Durable learners: an append-only log of events, with snapshots."""
