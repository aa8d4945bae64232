"""The functions of `torch`, and the methods of its tensors."""
