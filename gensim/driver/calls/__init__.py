"""What Beignet does with every call other than the sizing and dispatch of a launch.

A rule has the name of its C function, and gives each check that the call fails, in the order of the
source. No rule of Beignet's for these calls stands anywhere else.
"""
