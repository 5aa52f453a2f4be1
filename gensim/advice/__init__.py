"""Why a launch ends as it does, and what would work: reasons, remedies and cautions."""
