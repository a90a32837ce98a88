from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A group of settings. Each field has a `title` for the form and a `description`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
