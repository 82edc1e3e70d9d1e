"""These modules audit one stage of a split, and find the rows behind its findings."""
