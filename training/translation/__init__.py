"""Training the map between two languages' word vectors."""
