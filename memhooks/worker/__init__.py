"""The short-lived process that does slow work after a hook."""
