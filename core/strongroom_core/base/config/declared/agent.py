"""Settings for the agent, its tools, its conversations and the work that it proposes."""

from pydantic import Field

from strongroom_core.base.config.declared import Pattern, Section


class AgentSettings(Section):
    actions: bool = Field(
        True,
        title="Let the agent propose work",
        description="Off means questions and answers only.",
    )
    max_rounds: int = Field(
        8, ge=1, title="Rounds per turn", description="Model calls that one question may take."
    )
    max_seconds: float = Field(
        900, gt=0, title="Seconds per turn", description="Time that one question may take."
    )
    max_tokens: int = Field(
        200_000,
        ge=1,
        title="Tokens per turn",
        description="Input and output tokens that one question may use, over all its rounds.",
    )
    instructions: str = Field(
        "", title="Site instructions", description="Text added to the agent's own prompt."
    )


class LongJobSettings(Section):
    max_rounds: int = Field(
        2_000,
        ge=1,
        title="Model calls per long job",
        description="Model calls that one summary or piece of research may make before it pauses.",
    )
    max_seconds: float = Field(
        14_400,
        gt=0,
        title="Seconds per long job",
        description="Time that one summary or piece of research may take before it pauses.",
    )
    max_tokens: int = Field(
        5_000_000,
        ge=1,
        title="Tokens per long job",
        description="Tokens that one summary or piece of research may use before it pauses.",
    )


class ToolSettings(Section):
    disabled: tuple[str, ...] = Field(
        (), title="Disabled tools", description="Names of tools that are never offered or run."
    )
    max_output_chars: int = Field(
        0,
        ge=0,
        title="Largest tool result",
        description="Characters in one tool result. 0 sizes it from the model's context window.",
    )

    def is_disabled(self, name: str) -> bool:
        return name in (each.strip().lower() for each in self.disabled)


class VerificationSettings(Section):
    second_opinion: bool = Field(
        True,
        title="Ask the model for a second opinion",
        description="On claims that the local checks leave open, if the model passes a short exam. "
        "Off means that checking makes no request.",
    )


class GuardrailSettings(Section):
    max_input_chars: int = Field(
        100_000, ge=1, title="Longest question", description="Longer questions are refused."
    )
    max_output_chars: int = Field(
        0, ge=0, title="Longest answer", description="Longer answers are withheld. 0 is no limit."
    )
    input_patterns: dict[str, Pattern] = Field(
        {},
        title="Refused in questions",
        description="Rule names, each with a regular expression that no question may match.",
    )
    output_patterns: dict[str, Pattern] = Field(
        {},
        title="Withheld from answers",
        description="Rule names, each with a regular expression that no answer may match.",
    )


class SessionSettings(Section):
    history: bool = Field(
        True,
        title="Read stored conversations",
        description="Off means that earlier conversations cannot be listed, opened or exported.",
    )
    retention_days: int = Field(
        0,
        ge=0,
        title="Delete conversations after",
        description="Days since their last message. 0 keeps them for ever.",
    )
    hold: bool = Field(
        False,
        title="Hold conversations",
        description="On means that no conversation is deleted, by age or by hand.",
    )


class TracingSettings(Section):
    log: bool = Field(
        False,
        title="Trace to the log",
        description="Writes each model request and reply to logs/trace.jsonl, without secrets.",
    )
    conversation: bool = Field(
        False,
        title="Trace in the conversation",
        description="Keeps each model request and reply with its conversation, without secrets.",
    )


class McpSettings(Section):
    enabled: bool = Field(
        False, title="Serve other tools", description="Allows `strongroom mcp` to run."
    )
    allowed_origins: tuple[str, ...] = Field(
        (), title="Allowed origins", description="Browser origins that `mcp --http` answers."
    )


class WorkSettings(Section):
    proposal_days: float = Field(
        7, gt=0, title="Proposals expire after", description="Days that a proposal can wait."
    )
    parallel_documents: int = Field(
        3,
        ge=1,
        le=32,
        title="Documents at a time",
        description="How many documents the model is asked about at once while a table is filled.",
    )
    max_documents: int = Field(
        10_000,
        ge=1,
        title="Largest extraction",
        description="The most documents that one proposal may take fields from.",
    )
    max_call_seconds: float = Field(
        900,
        gt=0,
        le=86_400,
        title="Seconds per model call",
        description="Time that one model call of a flow or a table may take, with its retries.",
    )
