"""The exceptions that trustalarm raises on purpose."""


class TrustAlarmError(Exception):
    """Base of every trustalarm exception."""


class InputError(TrustAlarmError, ValueError):
    """A request or file cannot be read. The message names the cause and quotes no chain text."""


class LimitError(InputError):
    """A request is past one of the `Limits`."""


class ModelError(TrustAlarmError):
    """A model bundle is missing, damaged or too new."""


class PolicyError(TrustAlarmError, ValueError):
    """A policy or policy file is invalid, or was made for another model."""
