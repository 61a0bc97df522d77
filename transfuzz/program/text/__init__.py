"""The pieces that statements write their source with."""
