"""The settings file, `rtapipe.toml`."""

import os
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A table of the settings file. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class QueueSettings(Section):
    """Where the jobs of one queue run."""

    mode: Literal["local", "slurm", "sbatch"] = "local"
    slots: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1)
    partition: str | None = None
    reservation: str | None = None
    account: str | None = None
    workers: int = Field(default=1, ge=1)  # Slurm allocations that share the slots
    allocation_s: int = Field(default=12 * 3600, ge=60)
    slurm_options: tuple[str, ...] = ()
    max_log_mb: float = Field(default=10, gt=0)
