- id: anfer
  name: anfer check
  description: Find the shape, index and type errors that NumPy code would raise, without running it.
  entry: anfer check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
