"""`pytest --transfuzz=PACKAGE`: checks a library on the calls that its own tests make."""
