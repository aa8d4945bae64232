"""The reduced product of the types with users' domains. An analysis without domains never loads this."""
