"""Learning with a language model: pick excerpts, batch, ask, check, save."""
