"""PyTensor graphs, the training loop and evaluation."""
