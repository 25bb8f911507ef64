"""Each host's payloads and transcripts as neutral events, and replies in its own form."""
