"""Each kind of text model, trained on the store's rows and applied to them."""
