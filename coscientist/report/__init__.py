"""What a study found, and one file per export format."""
