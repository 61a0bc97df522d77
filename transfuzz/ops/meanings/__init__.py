"""The ops that the model knows. Drawing, typing, the source and the model all work from one entry for each."""
