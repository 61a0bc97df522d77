"""Goes through the catalogue in order: each op under each transformation and each pair."""
