"""What memhooks does at each event of an agent."""
