"""A language model that 0.1.0 made leaves unknown words out as it did, unless asked to charge."""

import pytest

from tests.promises import stored
from tests.support.admin import as_admin

TEXT = "acme zzqqx kettle"
# As 0.1.0 answered.
TOKEN_SCORES = {
    "bengio": [-2.77644, None, -3.09976, -6.96015],
    "rnn": [-2.87167, None, -4.34317, -3.80751],
    "ngram": [-1.39648, None, -3.01172, -5.31055],
    "cw": [-1.19709, None, -1.92005, -0.69315],
}


@pytest.mark.parametrize(("kind", "kept"), TOKEN_SCORES.items())
def test_an_old_version_charges_only_on_request(kind, kept, make_client):
    client = as_admin(make_client)
    stored.import_bundle(client, stored.RELEASES / "0.1.0" / f"{kind}.samesku")

    def scores(**more):
        body = {"text": TEXT, **more}
        return stored.ask(client, f"/v1/language/kept-{kind}/score", body)["token_scores"]

    charged = scores(charge_unknown=True)
    assert charged[1] < min(filter(None, kept))
    stored.assert_same([charged[0], None, *charged[2:]], kept, "charged")
    stored.assert_same(scores(), kept, "by default")
