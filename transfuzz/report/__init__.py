"""What people and programs read: repros, the results folder and the terminal."""
