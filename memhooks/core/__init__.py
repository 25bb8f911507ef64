"""Each operation once, with its policy. It is the only way in."""
