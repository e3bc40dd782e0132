"""What one JSON schema loses or narrows against an earlier one.

It errs on the strict side: a rule that it does not know counts as narrowing once it changes.
"""

from dataclasses import dataclass, replace

FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
INNER = ("items", "additionalProperties", "propertyNames")
PROSE = ("title", "description", "example", "examples", "deprecated")
KNOWN = {*FLOORS, *CEILINGS, *INNER, *PROSE}
KNOWN |= {"type", "enum", "const", "default", "properties", "required", "prefixItems"}


@dataclass(frozen=True)
class Comparison:
    """A request must admit all that it did. An answer must also still give all that it did."""

    old_document: dict
    new_document: dict
    is_answer: bool
    within: frozenset = frozenset()

    def losses(self, old, new, at):
        pair = id(old), id(new)
        if pair in self.within:  # The schema refers to itself.
            return []
        inner = replace(self, within=self.within | {pair})
        olds, news = _forms(old, self.old_document), _forms(new, self.new_document)
        found = [loss for form in olds for loss in inner._against_closest(form, news, at)]
        if self.is_answer:
            strangers = [form for form in news if not any(_admits(o, form) for o in olds)]
            found += [f"{at} may now be {form.get('type', 'anything')}" for form in strangers]
        return list(dict.fromkeys(found))

    def _against_closest(self, old, news, at):
        tried = [list(self._form_losses(old, new, at)) for new in news if _admits(new, old)]
        return min(tried, key=len, default=[f"{at} can no longer be {old.get('type', 'anything')}"])

    def _form_losses(self, old, new, at):
        yield from (f"{at} {change}" for change in _tightened(old, new))
        yield from self._field_losses(old, new, at)
        for key in INNER:
            if key in old or key in new:
                yield from self._inner_losses(old.get(key, True), new.get(key, True), f"{at}[]")
        olds, news = old.get("prefixItems", []), new.get("prefixItems", [])
        for position, item in enumerate(news):
            earlier = olds[position] if position < len(olds) else old.get("items", True)
            yield from self.losses(earlier, item, f"{at}[{position}]")

    def _inner_losses(self, old, new, at):
        return [] if old is False else self.losses(old, new, at)

    def _field_losses(self, old, new, at):
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.losses(field, new["properties"][name], f"{at}.{name}")
            else:
                yield f"{at}.{name} is gone"
        was, now = set(old.get("required", ())), set(new.get("required", ()))
        if self.is_answer:
            yield from (f"{at}.{name} may now be missing" for name in sorted(was - now))
        else:
            yield from (f"{at}.{name} is now required" for name in sorted(now - was))


def _forms(schema, document):
    """The alternatives of a schema, each with at most one type and no reference."""
    if isinstance(schema, bool):
        return [{}] if schema else []
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf")}
    if "$ref" in schema:
        parts = [document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]]
    elif isinstance(schema.get("type"), list):
        parts = [{"type": each} for each in rest.pop("type")]
    elif not (parts := schema.get("anyOf") or schema.get("oneOf")):
        return [schema]
    return [form | rest for part in parts for form in _forms(part, document)]


def _admits(wide, narrow):
    types = wide.get("type"), narrow.get("type")
    return types[0] in (None, types[1]) or types == ("number", "integer")


def _tightened(old, new):
    for key, value in new.items():
        if _is_tighter(key, old.get(key), value):
            yield f"now has {key} {value}"
    if (values := _values(new)) is not None:
        earlier = _values(old) or ["any other value"]
        yield from (f"can no longer be {each!r}" for each in earlier if each not in values)
    if old.get("default") is not None and old["default"] != new.get("default"):
        yield f"no longer defaults to {old['default']!r}"


def _is_tighter(key, old, new):
    if key in FLOORS:
        return old is None or new > old
    if key in CEILINGS:
        return old is None or new < old
    return key not in KNOWN and new != old


def _values(form):
    return [form["const"]] if "const" in form else form.get("enum")
