"""The valid parameters of BoUTS, for the estimator, the config and the saved file."""

from pydantic import Field, field_validator

from shapelab.core.validation import Checked


class BoUTSSettings(Checked):
    """See `BoUTS` for the meaning of each."""

    penalty: float = Field(default=10.0, ge=0)
    specific_penalty: float | None = Field(default=None, ge=0)
    n_universal_rounds: int = Field(default=50, ge=0)
    n_specific_rounds: int = Field(default=50, ge=0)
    max_depth: int = Field(default=3, ge=1)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    max_bins: int = Field(default=255, ge=2, le=255)
    min_samples_leaf: int = Field(default=1, ge=1)
    n_jobs: int | None = 1
    random_state: int | None = Field(default=0, ge=0)

    @field_validator("n_jobs")
    @classmethod
    def _check_jobs(cls, n_jobs: int | None) -> int | None:
        if n_jobs == 0:
            raise ValueError("give a number of threads, or -1 for all cores, not 0")
        return n_jobs
