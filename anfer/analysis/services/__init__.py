"""Language-neutral jobs that need the engine's state. Rules call those that take a `RuleContext`."""
