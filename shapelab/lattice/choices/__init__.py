"""What "auto" stands for. Every choice is made on the training rows alone."""
