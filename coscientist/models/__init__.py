"""Chat model providers, prices and embeddings."""
