"""Which values share memory, and which need a cotangent."""
