"""Choose and configure the models that answer a request, a command or a job.

Every caller gets its matcher, resolver or language model here, so that all of them apply options,
catalogue settings and feedback in the same way.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from typing_extensions import TypedDict

from app.services import Services, VerdictCounter
from app.storage.catalogs import Catalog
from app.storage.corrections import Corrections
from app.storage.glossaries import CheckedGlossary
from app.storage.model_cache import LoadedModel
from app.storage.profiles import ProfileTask
from models.context.habits import suggest_entries
from models.context.model import ContextModel
from models.context.profile import CatalogueProfile
from models.files.glossary import load_glossary
from models.files.options import ReadOptions
from models.language.model import LanguageModel, ProbabilityModel
from models.matching.matcher import Matcher
from models.matching.verdict import MatchOptions, Thresholds, Verdict
from models.names.glossary import NO_GLOSSARY, Glossary
from models.names.glossary_entries import GlossaryEntries
from models.names.kinds import ConflictKind
from models.product import Product
from models.resolution.pairs import PairClassifier
from models.resolution.policy import DEFAULT_PRECISION, PolicyOptions
from models.resolution.resolver import Resolver
from models.retrieval.terms import fingerprint

if TYPE_CHECKING:  # Their schemas are slow to build, and a command on a file needs none.
    from app.options import CatalogOptions, VerdictOptions


@dataclass(frozen=True, slots=True)
class ConfiguredMatcher:
    """One version of one matcher with a caller's options, fixed for a whole request or job."""

    name: str
    version: int
    matcher: Matcher
    options: MatchOptions
    corrections: Corrections
    count_verdicts: VerdictCounter | None = None

    def verdicts(self, pairs: Sequence[tuple[Product, Product]]) -> list[Verdict]:
        """Score the pairs, let feedback overrule the model, and count the verdicts for metrics."""
        verdicts = self.corrections.apply(pairs, self.matcher.predict(pairs, self.options))
        if self.count_verdicts:
            self.count_verdicts(self.name, verdicts)
        return verdicts

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds in force: the caller's, or else the model's."""
        return self.options.thresholds or self.matcher.thresholds


def choose_matcher(
    services: Services,
    model: str | None = None,
    version: int | None = None,
    *,
    ignore: Iterable[ConflictKind] = (),
    thresholds: Mapping[str, float] | None = None,
    explain: bool = False,
    catalog: str | None = None,
    glossary: Glossary = NO_GLOSSARY,
) -> ConfiguredMatcher:
    """Configure a matcher: the default model and its active version, unless others are named.

    General feedback always applies. With a `catalog`, that catalogue's feedback does too.
    """
    name = services.settings.default_model if model is None else model
    loaded = services.models.get(name, version)
    matcher = loaded.require(Matcher, "match products", "a matcher, such as equivalence")
    if glossary:
        matcher = replace(matcher, glossary=glossary)
    chosen = override_thresholds(matcher.thresholds, thresholds) if thresholds else None
    options = MatchOptions(frozenset(ignore), chosen, explain)
    corrections = services.corrections.get(catalog)
    return ConfiguredMatcher(
        name, loaded.version, matcher, options, corrections, services.count_verdicts
    )


def requested_matcher(
    services: Services, options: "VerdictOptions", glossary: Glossary = NO_GLOSSARY
) -> ConfiguredMatcher:
    """Configure the matcher that a request's options ask for."""
    return choose_matcher(
        services,
        options.model,
        options.version,
        ignore=options.ignore or (),
        thresholds=options.given_thresholds(),
        explain=options.explain,
        glossary=glossary,
    )


def read_glossary(services: Services, source: Path | str | dict[str, Any] | None) -> Glossary:
    """Load the glossary that a command or the Python package was given."""
    return load_glossary(source, ReadOptions(limits=services.settings.file_limits))


def override_thresholds(own: Thresholds, given: Mapping[str, float]) -> Thresholds:
    """Combine a model's `own` thresholds with those that the caller has `given`.

    One that is not given keeps the model's value, or moves just enough to keep the three in order.
    """
    match = given.get("match", min(max(own.match, given.get("reject", 0)), given.get("accept", 1)))
    reject = given.get("reject", min(own.reject, match))
    return Thresholds(reject, match, given.get("accept", max(own.accept, match)))


@dataclass(frozen=True)
class ConfiguredResolver:
    """One version of the matcher and one of the context model, fixed for a request or a job."""

    configured_matcher: ConfiguredMatcher
    context: LoadedModel
    resolver: Resolver

    @property
    def fingerprint(self) -> str:
        """A digest of the models and options that a catalogue's calibration depends on."""
        models = [[each.name, each.version] for each in (self.configured_matcher, self.context)]
        return fingerprint([models, sorted(self.configured_matcher.options.ignore)])

    def with_profile(self, profile: CatalogueProfile) -> "ConfiguredResolver":
        return replace(self, resolver=replace(self.resolver, profile=profile))


def choose_resolver(
    services: Services, configured: ConfiguredMatcher, options: PolicyOptions
) -> ConfiguredResolver:
    """Combine a matcher with the context model and a decision policy.

    The caller's thresholds belong in the policy's `options`, not in the matcher.
    """
    context = services.models.get(services.settings.context_model)
    model = context.require(ContextModel, "score in context", "a model of kind context")
    pairs = PairClassifier(configured.matcher, configured.options, configured.corrections)
    return ConfiguredResolver(configured, context, Resolver(pairs, model, options))


def catalog_resolver(
    services: Services, catalog: Catalog, options: "CatalogOptions", task: ProfileTask | None = None
) -> ConfiguredResolver:
    """Configure a resolver from a request's options, falling back on the catalogue's settings.

    It applies the catalogue's glossary. With a `task`, it also uses the profile that the catalogue
    has learnt for that task.
    """
    matcher = choose_matcher(
        services,
        options.model or catalog.model,
        options.version,
        ignore=catalog.ignore if options.ignore is None else options.ignore,
        explain=options.explains(),
        catalog=catalog.name,
        glossary=services.glossaries.get(catalog).glossary,
    )
    precision = options.precision or catalog.precision or DEFAULT_PRECISION
    policy = PolicyOptions(precision, options.given_thresholds(), options.is_strict())
    configured = choose_resolver(services, matcher, policy)
    if task is None:
        return configured
    return configured.with_profile(services.profiles.get(catalog, task, configured.fingerprint))


def glossary_suggestions(
    services: Services, catalog: Catalog, own: CheckedGlossary
) -> GlossaryEntries:
    """List the entries that a catalogue has taught itself, but for those listed or dismissed."""
    profiles = (services.profiles.stored(catalog, task).profile for task in get_args(ProfileTask))
    return (
        own.glossary.admissible(suggest_entries([each.habits for each in profiles])) - own.dismissed
    )


class ChosenLanguageModel(NamedTuple):
    """A language model, alone or in a mixture. `weight` is the partner's share of a probability."""

    model: LanguageModel
    loaded: LoadedModel
    partner: LoadedModel | None = None
    weight: float = 0.0


def choose_language_model(
    services: Services, name: str, version: int | None = None, mix: str | None = None
) -> ChosenLanguageModel:
    """Load a language model, and mix it with the model named `mix` if there is one."""
    loaded = services.models.get(name, version)
    model = loaded.require(LanguageModel, "score text", "a language model, such as rnn")  # type: ignore[type-abstract]
    if mix is None:
        return ChosenLanguageModel(model, loaded)
    partner = services.models.get(mix)
    mixed, weight = require_probability_model(loaded).mixed_with(require_probability_model(partner))
    return ChosenLanguageModel(mixed, loaded, partner, 1 - weight)


def require_probability_model(loaded: LoadedModel) -> ProbabilityModel:
    """Return the model, or refuse it if it gives no probabilities."""
    task = "predict a word or be mixed, as it has no probabilities"
    return loaded.require(ProbabilityModel, task, "one of kind rnn, bengio or ngram")


# Answers are typed dictionaries: a batch builds thousands, and a model costs several times more.
class ModelReference(TypedDict):
    name: str
    version: int


def model_reference(source: ConfiguredMatcher | LoadedModel) -> ModelReference:
    return {"name": source.name, "version": source.version}
