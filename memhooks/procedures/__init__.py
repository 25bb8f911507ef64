"""Procedures, the evidence for their preconditions, and the gate that checks commands."""
