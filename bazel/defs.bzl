"""gcgate for rules_go: see docs/bazel.md in gcgate's repository."""

load("//private:aspects.bzl", _gcgate = "gcgate")
load("//private:test.bzl", _gcgate_test = "gcgate_test")

gcgate = _gcgate
gcgate_test = _gcgate_test
