"""These modules turn the answers of an audit into charts."""
