"""What users call: `infer`, `optimize`, `jit` and `grad`, the `Program`, and the guards that keep it right."""
