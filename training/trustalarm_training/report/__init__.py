"""From traces to figures, and from figures to one HTML page."""
