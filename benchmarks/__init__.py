"""Times and peak memory of every feature, beside the peers that do the same job. Run `make benchmark`."""
