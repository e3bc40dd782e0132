"""Routes for feedback: labels that correct verdicts, and the queue of pairs to review."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import Path, Query, Response
from pydantic import (
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    StrictInt,
    TypeAdapter,
    model_validator,
)
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep
from app.api.routing import download_response, file_route_options, make_router
from app.api.schemas.products import ProductBody, ProductFields, ProductInput, product_body
from app.api.schemas.verdicts import VerdictBody, verdict_body
from app.catalog import reviewing
from app.catalog.reviewing import Draw, Statement
from app.inference import ConfiguredMatcher, ConfiguredResolver, ModelReference, model_reference
from app.options import Author, Name, RequestModel, Text
from app.storage import labels
from app.storage.labels import Answer, FeedbackLabel, LabelFilter, ProductReference
from models.matching.explanation import NamePiece, as_read, mark_differences
from models.product import Listing, Product
from models.resolution.intake import Outcome
from models.resolution.policy import Hit
from models.resolution.review import Question

MAX_REVIEW_PAIRS = 200
MAX_ANSWERS = 100
MAX_SKIPPED = 1000
MAX_QUERY_LENGTH = 200

_PRODUCT: TypeAdapter[Product] = TypeAdapter(ProductInput)


PairOfIds = Annotated[list[Name], Field(min_length=2, max_length=2)]

router = make_router("/v1", tag="Feedback")


class ProductId(RequestModel):
    id: Name


def _to_reference(value: Any) -> ProductReference:
    """Validate one side of a label. A string may be a product's id or a name."""
    if isinstance(value, dict) and "id" in value and "name" not in value:
        return ProductReference(ProductId.model_validate(value).id, None)
    return ProductReference(
        value if isinstance(value, str) else None, _PRODUCT.validate_python(value)
    )


SideInput = Annotated[
    ProductReference,
    PlainValidator(_to_reference, json_schema_input_type=Name | ProductFields | ProductId),
]


class FeedbackRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"left": "Acme Kettle 1.7 l", "right": "ACM KTL 17", "match": True}]
        }
    )

    left: SideInput
    right: SideInput
    match: StrictBool
    catalog: Name | None = None
    """The correction then holds only there, and a string that is a product's id stands for it."""
    by: Author | None = None
    """Who says so. If someone else has said the opposite, their label stands, and is `disputed`.
    Without a name, the last word wins."""
    overrule: StrictBool = False
    """Change the label even so. The other answers are kept beside it."""


class WithdrawalRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"by": "Reviewer", "answers": [1]}]})

    by: Author | None = None
    answers: list[Annotated[StrictInt, Field(ge=1, le=2**53)]] = Field(max_length=MAX_ANSWERS)


class LabelledProduct(TypedDict):
    """A product as it was when labelled. With an `id`, the label follows that product."""

    id: str | None
    name: str
    brand: str | None
    mpn: str | None
    gtins: list[str]
    attributes: dict[str, str]


class AnswerBody(TypedDict):
    id: int
    by: str | None
    match: bool
    created_at: datetime


class LabelBody(TypedDict):
    """`answers` has what each person said, and it is `disputed` if one differs from `match`."""

    id: int
    left: LabelledProduct
    right: LabelledProduct
    match: bool
    catalog: str | None
    created_at: datetime
    by: str | None
    answers: list[AnswerBody]
    disputed: bool


class AnsweredLabels(TypedDict):
    labels: list[LabelBody]


class LabelCounts(TypedDict):
    same: int
    different: int
    disputed: int


class LabelList(TypedDict):
    labels: list[LabelBody]
    next: str | None


def _label_body(label: FeedbackLabel, answers: list[Answer]) -> LabelBody:
    return {
        "id": label.id,
        "left": _labelled_product(label.pair.left, label.ids[0]),
        "right": _labelled_product(label.pair.right, label.ids[1]),
        "match": label.pair.match,
        "catalog": label.catalog,
        "created_at": label.created_at,
        "by": labels.author_of(label, answers),
        "answers": [
            {"id": id, "by": author, "match": match, "created_at": when}
            for id, author, match, when in answers
        ],
        "disputed": any(answer.match != label.pair.match for answer in answers),
    }


def _labelled_product(product: Product, id: str | None) -> LabelledProduct:
    return {
        "id": id,
        "name": product.name,
        "brand": product.brand,
        "mpn": product.mpn,
        "gtins": list(product.gtins),
        "attributes": dict(product.attributes),
    }


@router.post("/feedback")
def give_feedback(services: ServicesDep, request: FeedbackRequest) -> LabelBody:
    """Say whether two listings are the same item. They are answered as labelled from now on."""
    statement = Statement(request.left, request.right, request.match)
    overrule = request.overrule or request.by is None
    recorded = reviewing.record_feedback(
        services, request.catalog, statement, request.by, overrule=overrule
    )
    return _label_body(*recorded)


@router.get("/feedback")
def list_feedback(
    services: ServicesDep,
    page: PageDep,
    catalog: str | None = None,
    q: Annotated[
        Text | None, Query(max_length=MAX_QUERY_LENGTH, description="Words of the names or ids.")
    ] = None,
    by: Annotated[Author | None, Query(description="Someone who has answered.")] = None,
    match: bool | None = None,
    disputed: bool | None = None,
    sort: Literal["oldest", "newest"] = "oldest",
) -> LabelList:
    """List every label, or those of one catalogue, or those that the other filters find."""
    wanted = LabelFilter(catalog, q, by, match, disputed)
    with services.database.read() as connection:
        found = labels.search_labels(
            connection, wanted, page.after(int), page.limit + 1, newest_first=sort == "newest"
        )
        answers = labels.find_answers(connection, found)
    shown, cursor = page.paginate(found, lambda label: label.id)
    return {"labels": [_label_body(label, answers[label.id]) for label in shown], "next": cursor}


@router.get("/feedback/counts")
def count_feedback(services: ServicesDep, catalog: str | None = None) -> LabelCounts:
    """Count all labels, or those of one catalogue. A disputed one also counts as what it says."""
    with services.database.read() as connection:
        return {
            "same": labels.count_labels(connection, LabelFilter(catalog, match=True)),
            "different": labels.count_labels(connection, LabelFilter(catalog, match=False)),
            "disputed": labels.count_labels(connection, LabelFilter(catalog, disputed=True)),
        }


@router.get("/feedback/export", **file_route_options("text/csv"))
def export_feedback(services: ServicesDep, catalog: str | None = None) -> Response:
    """The labels as CSV, in the columns that training reads."""
    with services.database.read() as connection:
        found = labels.list_labels(connection, catalog)
        content = labels.labels_to_csv(found, labels.find_answers(connection, found))
    return download_response("feedback.csv", [content], len(content))


@router.post("/feedback/withdraw")
def withdraw_answers(services: ServicesDep, request: WithdrawalRequest) -> AnsweredLabels:
    """Take back your own answers. It gives the labels that stay, as others have answered too."""
    remaining = reviewing.withdraw_answers(services, request.answers, request.by)
    return {"labels": [_label_body(*each) for each in remaining]}


@router.delete("/feedback/{label_id}", status_code=204)
def withdraw_feedback(
    services: ServicesDep, label_id: Annotated[int, Path(ge=1, le=2**53)]
) -> None:
    """Delete a label and all its answers. The model decides again, and training leaves it out."""
    reviewing.withdraw_label(services, label_id)


class MarkedNames(TypedDict):
    left: list[NamePiece]
    right: list[NamePiece]


class ReviewCandidateBody(VerdictBody):
    """`names` has the offer's name and this one's, with the words that differ marked."""

    right: ProductBody
    names: MarkedNames


class ReviewPair(ReviewCandidateBody):
    """`left` is the offer, and `rivals` are its other candidates. A `held` one awaits a label."""

    left: ProductBody
    held: bool
    rivals: list[ReviewCandidateBody]


class ReviewQueue(TypedDict):
    pairs: list[ReviewPair]
    model: ModelReference


class ReviewResult(AnsweredLabels):
    """`outcome` says where the offer stands now, if `resolve` or a write has placed it."""

    outcome: Outcome | None


class ClaimRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"by": "Reviewer"}]})

    by: Author
    limit: Annotated[StrictInt, Field(ge=1, le=MAX_REVIEW_PAIRS)] = 10
    seed: StrictInt | None = None
    """Repeats a draw."""
    explain: StrictBool = False
    skip: list[PairOfIds] = Field([], max_length=MAX_SKIPPED, fail_fast=True)
    """Pairs of product ids to leave out."""


class ReviewAnswer(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"by": "Reviewer", "offer": "p1", "different": ["p2"]}]}
    )

    by: Author
    offer: Name
    same: list[Name] = Field([], max_length=MAX_ANSWERS, fail_fast=True)
    """The ids of the candidates that are the offer's item."""
    different: list[Name] = Field([], max_length=MAX_ANSWERS, fail_fast=True)
    """The ids of those that are not."""

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        ids = self.same + self.different
        if not ids or len(ids) != len(set(ids)):
            raise ValueError("Name a candidate in `same` or `different`, and each only once")
        return self


@router.get("/catalogs/{catalog}/review")
def review_queue(
    services: ServicesDep,
    catalog: CatalogName,
    limit: Annotated[int, Query(ge=1, le=MAX_REVIEW_PAIRS)] = 20,
    seed: Annotated[int | None, Query(description="Repeats a draw.")] = None,
    explain: Annotated[bool, Query(description="Also give each verdict's evidence.")] = False,
) -> ReviewQueue:
    """Held offers, and then the pairs whose labels would teach the most. Each call draws anew."""
    return _queue_body(*reviewing.draw_questions(services, catalog, Draw(limit, seed, explain)))


@router.post("/catalogs/{catalog}/review/claim")
def claim_review_pairs(
    services: ServicesDep, catalog: CatalogName, request: ClaimRequest
) -> ReviewQueue:
    """Draw pairs that no other reviewer gets for ten minutes, or until you draw again."""
    draw = Draw(request.limit, request.seed, request.explain, set(map(frozenset, request.skip)))
    return _queue_body(*reviewing.draw_questions(services, catalog, draw, request.by))


@router.post("/catalogs/{catalog}/review/answer")
def answer_review(
    services: ServicesDep, catalog: CatalogName, request: ReviewAnswer
) -> ReviewResult:
    """Label an offer with several candidates at once, all or none. It overrules nobody."""
    matches = {id: id in request.same for id in request.same + request.different}
    recorded, outcome = reviewing.answer_question(
        services, catalog, request.offer, matches, request.by
    )
    return {"labels": [_label_body(*each) for each in recorded], "outcome": outcome}


def _queue_body(questions: list[Question], configured: ConfiguredResolver) -> ReviewQueue:
    matcher = configured.configured_matcher
    pairs = [_pair_body(question, matcher) for question in questions]
    return {"pairs": pairs, "model": model_reference(matcher)}


def _pair_body(question: Question, matcher: ConfiguredMatcher) -> ReviewPair:
    offer, candidates, held = question
    first, *rivals = (_candidate_body(offer, hit, matcher) for hit in candidates)
    return {"left": product_body(offer), **first, "held": held, "rivals": rivals}


def _candidate_body(offer: Listing, hit: Hit, matcher: ConfiguredMatcher) -> ReviewCandidateBody:
    left, right = offer.product, hit.listing.product
    pair = as_read(matcher.matcher.align(left, right, matcher.options.ignore))
    names: MarkedNames = {
        "left": mark_differences(left.name, pair.left),
        "right": mark_differences(right.name, pair.right),
    }
    return {"right": product_body(hit.listing), "names": names, **verdict_body(hit.verdict)}
