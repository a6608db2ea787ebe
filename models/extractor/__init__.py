"""The default reader, which encodes a passage once and reads every pair off it."""
