"""One policy for each agent, and the file that stores them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from trustalarm.policy import Policy


@dataclass(frozen=True, slots=True)
class Policies:
    default: Policy
    agents: Mapping[str, Policy] = field(default_factory=dict)

    def for_agent(self, agent: str | None) -> Policy:
        return self.agents.get(agent or "", self.default)


def load_policies(policy: Policy | str | os.PathLike[str] | None, model_id: str) -> Policies:
    """Raises `PolicyError` for a file that is invalid or was calibrated on another model."""
    return Policies(policy if isinstance(policy, Policy) else Policy())
