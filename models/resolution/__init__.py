"""Search, link and dedupe: decide which of a catalogue's listings are an offer's product.

Every offer takes the same five steps, none of which needs a database or a server:

    retrieve       screening  asks the BM25 index (`models.retrieval`) for candidates
    screen         screening  shortlists them with the context model's first network
    pair score     pairs      gets the matcher's verdict on each pair, and applies barcodes
                              and labels
    context score  resolver   rescores the shortlist with the second (`models.context`)
    policy         policy     turns a wanted precision into thresholds, and decides

Start at `resolver.Resolver`, which answers single searches. `runs` resolves many offers, and first
adapts the model to their catalogue. On top of a run, `linking` picks a product for each offer and
`clusters` groups duplicates, which `intake` then keeps up to date. `records`, `variants` and
`prices` describe a cluster. The rest serve people: `explanation`, `unit_prices`, `report` with its
`rendering`, and `review`, which chooses pairs to label.
"""
