"""The supervisor, its policy, and the layers between an agent and a model."""
