"""What a session starts with: the profile, and the card of its branch."""
