"""Frozen types, errors and protocols that every layer shares."""
