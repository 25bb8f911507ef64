"""What words say, by rule and without a model: terms, sentences, and how two statements relate."""
