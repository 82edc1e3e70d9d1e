"""What is fitted: counting models, networks, and the user's own."""
