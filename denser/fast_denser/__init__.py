"""Fast-DENSER's files. They are read as data: no expression is evaluated, no pickle opened."""
