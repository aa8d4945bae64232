"""What Python's syntax does to a value: operators, subscripts, iteration, calls, truth and `with`."""
