"""What NumPy's ops leave to descriptions."""

PARTS = {"numpy._ArrayLike": "array_likes"}
