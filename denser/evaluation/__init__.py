"""How good a network is: by training, by a table, or by a user's function."""
