"""Opens track files and videos for `replay` and `feed`, through whichever plugins read them."""
