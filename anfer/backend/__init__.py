"""Back ends, and what they share with text IR: naming real objects, and making them again."""
