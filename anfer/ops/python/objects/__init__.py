"""Classes, their instances, and attributes."""
