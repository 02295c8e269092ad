"""The commands of bluecast-model. PyTorch loads only inside one, so that --help is quick and works without it."""
