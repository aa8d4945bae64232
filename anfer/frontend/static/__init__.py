"""Files and notebooks that are analysed without ever being imported."""
