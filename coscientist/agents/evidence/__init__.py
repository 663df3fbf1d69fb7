"""What agents that read sources share."""
