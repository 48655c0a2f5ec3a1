"""From cells to the features that a network takes, and from its outputs back to cells."""
