"""What Python's syntax does to a value: operators, subscripts, iteration, truth and `with`."""
