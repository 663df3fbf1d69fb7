"""Ratings and pairing: pure mathematics, with no model and no storage."""
