"""These modules audit a log, and find the events behind its findings and charts."""
