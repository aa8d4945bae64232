"""pandas, on the way from a file to an array. It says only what holds for both pandas 2 and pandas 3."""

PARTS = {"pandas": "classes functions"}
