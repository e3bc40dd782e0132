"""Everything that an operator can set. Each field is the variable `SAMESKU_<FIELD>`."""

from dataclasses import fields
from pathlib import Path
from typing import Literal

from pydantic import (
    Field,
    HttpUrl,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.errors import InvalidInputError
from models.files.options import FileLimits

MIB = 1 << 20
DEFAULT_PORT = 8000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SAMESKU_", env_ignore_empty=True, frozen=True)

    home: Path = Path("~/.samesku")
    database_url: SecretStr | None = None
    database_timeout: float = Field(30, gt=0, le=3600)
    index_timeout: float = Field(30, gt=0, le=3600)
    host: str = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=0, le=65535)
    access_log: bool = True
    log_format: Literal["json", "text"] | None = None

    max_queued_requests: NonNegativeInt = 512
    max_queued_batches: NonNegativeInt = 32
    max_arriving_bodies: PositiveInt = 256
    queue_timeout: float = Field(15, gt=0, le=3600)
    shutdown_delay: int = Field(0, ge=0, le=3600)
    shutdown_timeout: int = Field(25, ge=1, le=3600)

    admin_token: SecretStr | None = None
    admin_token_file: Path | None = None
    api_keys: SecretStr | None = None
    allow_keyless: bool = False
    allowed_hosts: str = ""
    allowed_origins: str = "http://127.0.0.1:3333,http://localhost:3333"
    public_url: HttpUrl | None = None

    default_model: str = "equivalence"
    context_model: str = "context"
    max_loaded_models: PositiveInt = 16
    # Each fills caches of its own, and beyond this many the steps between them take the time.
    max_run_processes: PositiveInt = 8

    job_lease_seconds: float = Field(20, ge=0.1, le=3600)
    job_retention_days: float = Field(7, gt=0, le=36_500)
    max_job_attempts: PositiveInt = 3

    undo_days: float = Field(7, gt=0, le=36_500)
    max_shrink_share: float = Field(0.25, ge=0, le=1)

    max_body_bytes: PositiveInt = 32 * MIB
    max_upload_bytes: PositiveInt = 512 * MIB
    max_batch_pairs: PositiveInt = 10_000
    max_batch_products: PositiveInt = 10_000
    max_batch_searches: PositiveInt = 1000
    max_embed_texts: PositiveInt = 1000
    max_tag_tokens: PositiveInt = 1000
    max_dataset_rows: PositiveInt = 500_000

    max_file_bytes: PositiveInt = FileLimits.max_file_bytes
    max_unpacked_bytes: PositiveInt = FileLimits.max_unpacked_bytes
    max_row_length: PositiveInt = FileLimits.max_row_length
    max_columns: PositiveInt = FileLimits.max_columns
    max_json_document_bytes: PositiveInt = FileLimits.max_json_document_bytes
    max_metadata_bytes: PositiveInt = FileLimits.max_metadata_bytes
    max_bundle_bytes: PositiveInt = 1024 * MIB

    @property
    def token_file(self) -> Path:
        """Where the admin token is kept, unless it is set directly."""
        return self.admin_token_file or self.home / "admin-token"

    @property
    def file_limits(self) -> FileLimits:
        return FileLimits(**{limit.name: getattr(self, limit.name) for limit in fields(FileLimits)})

    def checkpoint(self, model_name: str) -> Path:
        """Return the path of the checkpoint for an unfinished training of this model."""
        return self.home / "checkpoints" / f"{model_name}.npz"

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: object) -> object:
        """Ignore the `tcp://HOST:PORT` that Kubernetes sets if a service is named `samesku`."""
        return DEFAULT_PORT if str(port).startswith(("tcp://", "udp://", "sctp://")) else port


def load_settings() -> Settings:
    """Read the environment. An error names the variable but not its value, which may be secret."""
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        variable = f"SAMESKU_{fault['loc'][0]}".upper() if fault["loc"] else "A setting"
        raise InvalidInputError(
            f"{variable} is not valid. {fault['msg']}.", code="invalid_setting"
        ) from None
