"""What a fit must tell about its data, gathered on the way and then sealed into the provenance of its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pacbayes_toolkit as pb

from ..predictors.base import Predictor

_RULE_NAMES = {"gibbs": "the randomised (Gibbs) rule", "density": "the fitted distribution"}
_ABOUT_A_HOLD_OUT = (
    "The probability is also over the random split, whose result chose neither the seed nor a setting.",
    "The loss is that on observations outside the training part.",
)


@dataclass
class Disclosures:
    """How the observations were sampled, the `scope` of the loss, all that is assumed or in doubt, and `notices`.

    `why_not_iid` is a sign that the observations are not i.i.d., with a remedy, if the data show one.
    """

    sampling: pb.Sampling = pb.Sampling.IID | pb.Sampling.WITHOUT_REPLACEMENT
    scope: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    conditions: list[pb.Condition] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    why_not_iid: str | None = None

    def doubt(self, doubt: str, remedy: str, argument: str) -> None:
        """Make the certificate conditional. `remedy` names the flag, and `argument` is its name in Python."""
        self.conditions.append(pb.Condition(doubt, remedy, argument))

    def provenance(self, predictor: Predictor, held_out: bool, baselines: Mapping[str, float]) -> pb.Provenance:
        """The provenance of the evidence about `predictor`, from the training data or from a `held_out` part."""
        rules = (predictor.best_rule,) if held_out else predictor.certified_rules
        description = " and ".join(_RULE_NAMES.get(rule, f"the {rule} rule") for rule in reversed(rules))
        if len(predictor.members) > 1:
            description += f" of a mixture of {len(predictor.members)} fits"
        quantity = pb.Quantity(
            predictor.loss_name,
            scope=(*self.scope, *predictor.scope),
            name="loss" if held_out else predictor.certified_quantity,
            trivial=baselines.get("uniform"),
        )
        about_the_split = (*predictor.held_out_assumptions, *_ABOUT_A_HOLD_OUT) if held_out else ()
        return pb.Provenance(
            sampling=self.sampling,
            predictor=pb.Predictor(description, rules=rules, held_out=held_out),
            quantity=quantity,
            assumptions=(*self.assumptions, *about_the_split),
            conditions=tuple(self.conditions),
        )
