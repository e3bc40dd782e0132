"""The fields of the index."""

import tantivy

# The key of the one document that is no listing. It holds the index's mark.
MARK_KEY = "mark"

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("keys", tokenizer_name="raw", index_option="basic")
    .add_text_field("source", tokenizer_name="raw", index_option="basic")
    .add_text_field("mark", stored=True, tokenizer_name="raw", index_option="basic")
    .build()
)
