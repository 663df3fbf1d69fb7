"""The built-in agents: one LangGraph graph each, with its prompts beside it as text files."""
