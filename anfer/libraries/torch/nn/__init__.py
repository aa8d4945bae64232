"""`torch.nn`: modules, and the layers with their functional forms."""
