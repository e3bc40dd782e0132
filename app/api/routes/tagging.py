"""The routes that tag a text's words and spans, and that extract the fields of product names."""

from functools import partial
from itertools import islice
from typing import Annotated, NotRequired, Self

from fastapi import Response
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SkipValidation,
    StrictInt,
    TypeAdapter,
    model_validator,
)
from typing_extensions import TypedDict

from app.api.access import needs
from app.api.credentials import Access
from app.api.dependencies import ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.validation import (
    FailedItem,
    OnError,
    check_batch_size,
    check_items,
    merge_failed_items,
)
from app.catalog.extraction import TITLE_MODEL, catalog_brands, make_extractor
from app.inference import ModelReference, model_reference
from app.options import Name, RequestModel, VersionNumber, check_text
from app.storage.catalogs import read_catalog
from models.errors import InvalidInputError
from models.product import Product
from models.tagger.model import Frame, Mention, TaggedText, Tagger
from models.tagger.tasks import CHUNKS, ENTITIES, POS, ROLES
from models.tagger.tokens import TextToken, place_tokens, treebank_tokenise

MAX_TEXT_LENGTH = 100_000

LongText = Annotated[str, AfterValidator(partial(check_text, longest=MAX_TEXT_LENGTH))]
Position = Annotated[StrictInt, Field(ge=0)]

_NAME: TypeAdapter[str] = TypeAdapter(Name)

router = make_router("/v1", tag="Language")


class TagRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "John bought a new phone in London yesterday."}]}
    )

    text: LongText | None = None
    tokens: Annotated[list[Name], Field(fail_fast=True)] | None = Field(None, min_length=1)
    """In place of `text`. Offsets then count in the tokens joined by single spaces."""
    tasks: list[Name] | None = Field(None, min_length=1, max_length=100)
    """Such as `["pos"]`. By default, all that the model has."""
    predicates: Annotated[list[Position], Field(fail_fast=True)] | None = None
    """The positions of the tokens to give roles for, from 0. By default the model finds them."""
    model: Name = "tagger"
    version: VersionNumber | None = None
    """A version other than the active one."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.text is None) == (self.tokens is None):
            raise ValueError("Give either `text` or `tokens`")
        return self


class TagAnswer(TypedDict):
    """A task is there if the model has it and it was asked for. A shop's own are in `custom`.

    `offsets` has each token's start and end. Tokens in `unknown` were tagged by their spelling.
    """

    tokens: list[str]
    offsets: list[tuple[int, int]]
    pos: NotRequired[list[str]]
    chunks: NotRequired[list[Mention]]
    entities: NotRequired[list[Mention]]
    roles: NotRequired[list[Frame]]
    custom: NotRequired[dict[str, list[Mention] | list[str]]]
    unknown: list[str]
    model: ModelReference


@router.post("/tag")
@needs(Access.READ)
def tag_text(request: TagRequest, services: ServicesDep) -> TagAnswer:
    """Tag each token, and find the spans. Offsets count Unicode code points."""
    text, tokens = _tokenise(request, services.settings.max_tag_tokens)
    loaded = services.models.get(request.model, request.version)
    tagger = loaded.require(Tagger, "tag", "a tagger")
    tasks = list(dict.fromkeys(request.tasks or tagger.tasks))
    tagger.check_tasks(tasks)
    _check_predicates(request.predicates or [], len(tokens), tasks)
    answer: TagAnswer = {
        "tokens": [token.text for token in tokens],
        "offsets": [(token.start, token.end) for token in tokens],
        "unknown": tagger.unknown(token.text for token in tokens),
        "model": model_reference(loaded),
    }
    analysis = TaggedText(tagger, text, tokens)
    for task in tasks:
        _add_task(answer, analysis, task, request.predicates)
    return answer


def _tokenise(request: TagRequest, max_tokens: int) -> tuple[str, list[TextToken]]:
    """Give the request's text and tokens, or refuse a blank or overlong one."""
    given = (request.tokens or [])[: max_tokens + 1]
    text = " ".join(given) if request.text is None else request.text
    tokens = place_tokens(given) or list(islice(treebank_tokenise(text), max_tokens + 1))
    if not tokens:
        raise InvalidInputError("The text is blank. Give at least one word.", code="blank")
    if len(tokens) > max_tokens:
        raise InvalidInputError(
            f"The text has over {max_tokens:,} tokens. Send it in parts, or raise "
            "SAMESKU_MAX_TAG_TOKENS.",
            code="too_long",
        )
    return text, tokens


def _check_predicates(predicates: list[int], tokens: int, tasks: list[str]) -> None:
    if predicates and ROLES not in tasks:
        raise InvalidInputError("`predicates` serves only the task `roles`. Leave it out.")
    if max(predicates, default=0) >= tokens:
        raise InvalidInputError(
            f"A predicate lies beyond the last token. Give positions from 0 to {tokens - 1}."
        )


def _add_task(
    answer: TagAnswer, analysis: TaggedText, task: str, predicates: list[int] | None
) -> None:
    if task == POS:
        answer["pos"] = analysis.tags(task)
    elif task == CHUNKS:
        answer["chunks"] = analysis.mentions(task)
    elif task == ENTITIES:
        answer["entities"] = analysis.mentions(task)
    elif task == ROLES:
        answer["roles"] = analysis.frames(predicates)
    else:
        answer.setdefault("custom", {})[task] = analysis.tags_or_mentions(task)


class ExtractRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"names": ["Bosch TWK3A011 Kettle 1.7 L White, 2-pack"]}]}
    )

    names: list[SkipValidation[Name]]
    catalog: Name | None = None
    """A catalogue whose products' brands come before those that the model knows."""
    on_error: OnError = "refuse"
    """With `report`, a bad name is answered with an `error` and the rest are still read."""
    model: Name = TITLE_MODEL
    version: VersionNumber | None = None
    """A version other than the active one."""


class ExtractedFields(TypedDict):
    """Each field is a piece of the name's own text, or null. No two overlap."""

    brand: str | None
    type: str | None
    model: str | None
    colour: str | None
    size: str | None
    quantity: str | None
    pack: str | None


class ExtractAnswer(TypedDict):
    results: list[ExtractedFields | FailedItem]
    model: ModelReference


@router.post("/extract", response_model=ExtractAnswer)
@needs(Access.READ)
def extract_fields(request: ExtractRequest, services: ServicesDep) -> Response:
    """Find each name's brand, type, model, colour, size, quantity and pack."""
    check_batch_size(request.names, "names", services.settings.max_batch_products)
    names, failed = check_items(_NAME, request.names, "names", request.on_error)
    loaded, database = services.models.get(request.model, request.version), services.database
    catalog = None if request.catalog is None else read_catalog(database, request.catalog)
    extractor = make_extractor(loaded, catalog_brands(database, catalog) if catalog else None)
    answers = [fields._asdict() for fields in extractor.extract(map(Product, names))]
    return json_response(
        {"results": merge_failed_items(answers, failed), "model": model_reference(loaded)}
    )
