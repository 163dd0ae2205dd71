"""The nightly half: the guarded fetcher, and crawling, labelling, retraining, publishing and evaluating."""
