"""The context model, which scores an offer's candidates against the rest of their catalogue.

The pipeline is retrieve -> screen -> pair score -> context score -> policy, and `models.resolution`
drives it. This package has the features and networks of two steps:

    screen         words       hashes a product into words and bit signatures
                   comparison  matches the words of a batch's offers and candidates
                   batch       derives rarities, rivals, price gaps and field agreement
                   evidence    turns those into the screening network's features
    context score  candidates  adds the pair score and other offers' claims, for the scorer
    both           model       holds the two networks, which `network` implements

A catalogue adapts the model to itself without labels: `learning` estimates its `habits`,
`minimal_pairs` its `contrasts`, and `profile` stores them with its calibration. Nothing here knows
a language or a trade, so what the model has learnt carries over to a new shop. `training.context`
trains it.
"""
