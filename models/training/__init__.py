"""The training loop, its losses and optimisers."""
