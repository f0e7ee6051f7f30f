"""Support vector machines over features that come in several parts."""
