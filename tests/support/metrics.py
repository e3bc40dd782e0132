"""Reading /metrics as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families


def scrape(http):
    """Gives `total(name, **labels)`, which is `None` where no series has them."""
    families = text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples]

    def total(name, **labels):
        named = (each for each in samples if each.name == f"samesku_{name}")
        values = [each.value for each in named if labels.items() <= each.labels.items()]
        return sum(values) if values else None

    return total
