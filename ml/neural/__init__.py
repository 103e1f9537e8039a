"""Torch plumbing that the capabilities share: device, pretrained models, the training loop, batched inference."""
