"""The live views of a network that the Inside and Play panels share."""
