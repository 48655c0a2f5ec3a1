"""The recipe, losses, optimizers and the trainer."""
