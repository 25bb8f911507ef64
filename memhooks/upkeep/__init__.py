"""Upkeep: merging twins, settling contradictions and letting memories fade."""
