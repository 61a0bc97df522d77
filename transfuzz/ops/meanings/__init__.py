"""The ops that the model knows. Drawing, typing, the source and the model share one entry for each."""
