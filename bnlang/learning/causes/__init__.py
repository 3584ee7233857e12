"""Hidden bools joined by noisy-OR: a fast sampler for them, and a search for where EM should begin."""
