"""Beignet's rules for OpenCL calls, apart from the sizing and dispatch of a launch.

Most rules are named after the C function that they port. A rule yields a `Refusal` for each check
that the call fails, in the order of Beignet's source, and `refusals_that_apply` keeps the checks
that the revision has. All of Beignet's rules for these calls are in this package.
"""
