"""The blocks of a cohort report."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from cmcore.models import Texts
from cmcore.spec import threshold_blocks  # noqa: F401 (its model joins BLOCKS)
from cmcore.spec.blocks import Block


class CohortBlock(Block):
    scope = "cohort"
    filters: ClassVar[tuple[str, ...]] = ()


class CohortEffect(CohortBlock):
    """Who was tested, and the mean matched effect of each condition with its interval."""

    kind: Literal["cohort_effect"] = "cohort_effect"
    heading, needs = "Findings", ("cohort_effect", "cohort_changes", "information")


class ErrorCurves(CohortBlock):
    """Each ear's error against SNR."""

    kind: Literal["error_curves"] = "error_curves"
    heading, needs, filters = "Error against SNR", ("curves",), ("patient", "ear", "condition", "snr")


class ConditionScatter(CohortBlock):
    """Each ear's matched error in one condition against the other."""

    kind: Literal["condition_scatter"] = "condition_scatter"
    heading, needs, filters = "One condition against the other", ("cohort_changes",), ("patient", "ear")


class Audibility(CohortBlock):
    """Entropy against error for every ear and token, at the best SNR."""

    kind: Literal["audibility"] = "audibility"
    heading, needs = "Audibility", ("tokens", "stimuli")
    filters = ("patient", "ear", "condition", "snr", "stimulus")


class Arrows(CohortBlock):
    """The arrow categories beside chance, and by ear and token."""

    kind: Literal["arrows"] = "arrows"
    heading, needs = "Changes in entropy and error", ("arrows", "arrow_counts")


class TokenDifferences(CohortBlock):
    """The errors of the tokens of each consonant, at the best SNR."""

    kind: Literal["token_differences"] = "token_differences"
    heading, needs, filters = "Tokens of one consonant", ("token_errors",), ("condition", "snr", "stimulus")


class Angles(CohortBlock):
    """Each token's mean and spread of the angle to the correct answer, with paired tests."""

    kind: Literal["angles"] = "angles"
    heading, needs = "Angle to the correct answer", ("angles", "angle_tests")


class Anova(CohortBlock):
    """The repeated-measures ANOVA on error."""

    kind: Literal["anova"] = "anova"
    heading, needs = "Repeated-measures ANOVA on error", ("anova",)


class Moves(CohortBlock):
    """Moves between k-means clusters, beside chance."""

    kind: Literal["moves"] = "moves"
    heading, needs = "Moves between clusters", ("move_shares",)


class TokenSummary(CohortBlock):
    """A line for each of the hardest tokens."""

    kind: Literal["token_summary"] = "token_summary"
    count: Annotated[int, Field(ge=1, le=1000)] = 16
    heading, needs, filters = "The hardest tokens or sounds", ("token_summary",), ("condition",)


class TokenPages(CohortBlock):
    """A page of charts for each of the hardest tokens, or for those named."""

    kind: Literal["token_pages"] = "token_pages"
    count: Annotated[int, Field(ge=1, le=200)] = 3
    items: Texts | None = None
    heading = "Token pages"
    needs = (
        *("token_summary", "cohort_confusions", "listener_confusions", "clusters", "curve_counts"),
        *("centroids", "cluster_members", "response_groups", "group_weights"),
    )
