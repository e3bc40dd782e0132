"""From two products to a verdict, whichever model gives the score."""
