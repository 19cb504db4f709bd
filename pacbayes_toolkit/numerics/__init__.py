"""The primitives that the theorems stand on. Each rounds outward."""

from .kl_ball import worst_case_mean
from .kl_inverse import kl_inverse_lower, kl_inverse_upper
from .moments import log_kl_moment

__all__ = ["kl_inverse_lower", "kl_inverse_upper", "log_kl_moment", "worst_case_mean"]
