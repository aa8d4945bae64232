"""The standard passes, one to a module. `anfer.optimizer.pipeline` orders them."""
