"""Ufuncs and subscripts, on which the rules of every other family build."""
