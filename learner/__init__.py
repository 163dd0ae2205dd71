"""What a URL means, the Bayesian tree and the published model. No I/O."""
