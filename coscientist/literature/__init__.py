"""Readers for the files that scientists bring, and clients for the literature services."""
