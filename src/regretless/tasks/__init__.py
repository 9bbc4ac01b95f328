"""Whole jobs on users' tables: forecasts, portfolios and evaluation from logs."""
