"""Learning without a target: how odd each row is, and which segment it belongs to. Both build on an autoencoder."""
