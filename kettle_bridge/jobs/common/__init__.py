"""What several entry types share."""
