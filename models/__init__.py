"""What a trained model is and how it answers. No HTTP, no PyTensor."""

from models import compiled

compiled.prefer()
