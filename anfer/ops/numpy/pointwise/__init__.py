"""Operations that work element by element, and the gradients of the ufuncs."""
