"""What finds the people in a picture: a network, or motion."""
