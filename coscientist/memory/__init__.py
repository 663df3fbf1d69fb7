"""The study file. No other package speaks SQL."""
