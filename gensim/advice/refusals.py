"""Why Beignet refuses a call, in words: the values, the limit and the remedy."""

from device_tables.checks import checks
from device_tables.opencl import named_status
from gensim.driver.calls.refusal import Refusal
from gensim.output.wording import listed


def explain_refusal(function: str, refusal: Refusal) -> str:
    """Words a refusal: what is wrong, how the call then ends, and the remedy."""
    check, limit = checks()[refusal.check], refusal.limit
    values = {
        "given": refusal.given,
        "limit": listed(limit, len(limit)) if isinstance(limit, tuple) else limit,
    }
    if check.status is None:
        effect = ", so the program crashes inside the call"
    elif check.status == 0:
        effect = ". The call succeeds, and the data is wrong"
    else:
        result = "NULL" if function == "clSVMAlloc" else named_status(check.status)
        effect = f", so Beignet returns {result}"
    return f"{check.fault or check.cause}{effect}. {check.remedy}".format(**values)
