"""The page's views. Each makes a frame off the event loop, then shows it."""
