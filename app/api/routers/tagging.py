"""Parts of speech, chunks, named entities and semantic roles."""

from itertools import islice

from app.api.dependencies import ServicesDep
from app.api.routing import make_router
from app.api.schemas.tagging import TagAnswer, TagRequest
from app.api.schemas.verdicts import model_reference
from models.errors import InvalidInputError
from models.tagger.analysis import Analysis
from models.tagger.model import Tagger
from models.tagger.tasks import CHUNKS, ENTITIES, POS, ROLES
from models.tagger.tokens import Token, place_tokens, tokenise

router = make_router("/v1", tag="Language")


@router.post("/tag")
def tag_text(request: TagRequest, services: ServicesDep) -> TagAnswer:
    """Tag each token, and find the spans. Offsets count Unicode code points."""
    text, tokens = _read(request, services.settings.max_tag_tokens)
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
    analysis = Analysis(tagger, text, tokens)
    for task in tasks:
        _add_task(answer, analysis, task, request.predicates)
    return answer


def _add_task(
    answer: TagAnswer, analysis: Analysis, task: str, predicates: list[int] | None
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


def _read(request: TagRequest, most: int) -> tuple[str, list[Token]]:
    given = (request.tokens or [])[: most + 1]
    text = " ".join(given) if request.text is None else request.text
    tokens = place_tokens(given) or list(islice(tokenise(text), most + 1))
    if not tokens:
        raise InvalidInputError("The text is blank. Give at least one word.", code="blank")
    if len(tokens) > most:
        raise InvalidInputError(
            f"The text has over {most:,} tokens. Send it in parts, or raise "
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
