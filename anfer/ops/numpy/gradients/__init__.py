"""What the VJPs of all families are made of."""
