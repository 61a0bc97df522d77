"""The results folder: what is in it, and how it is written, read again and merged."""
