"""Users' corrections of our answers: obeyed at once, and learnt from at the next retrain."""
