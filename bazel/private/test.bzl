"""The test rule, which judges a whole build at once."""

load(":aspects.bzl", "GcgateInfo", "merge", "reached", "walk")
load(":tool.bzl", "FLAG_ATTRS", "GO_TOOLCHAIN", "run")

_MODE = "//command_line_option:compilation_mode"
_GOOPTS = str(Label("@rules_go//go/config:gc_goopts"))
_SWITCHES = ["//command_line_option:collect_code_coverage"] + [str(Label("@rules_go//go/config:" + name)) for name in ["debug", "msan", "race"]]

# The arguments are the test's status, its log, and the file to write.
_REQUIRE_VERDICT = 'read -r status <"$1"; if [ "$status" -gt 1 ]; then cat "$2" >&2; exit 1; fi; : >"$3"'

def _as_shipped_impl(settings, _attr):
    return {name: False for name in _SWITCHES} | {
        _MODE: "fastbuild" if str(settings[_MODE]) == "dbg" else str(settings[_MODE]),
        _GOOPTS: [opt for opt in settings[_GOOPTS] if opt not in ["-N", "-l"]],
    }

# In an ordinary build this changes nothing, so the test shares that build's compiles.
_as_shipped = transition(implementation = _as_shipped_impl, inputs = [_MODE, _GOOPTS], outputs = [_MODE, _GOOPTS] + _SWITCHES)

def _gcgate_test_impl(ctx):
    found = merge([reached(dep[GcgateInfo]) for dep in ctx.attr.deps if GcgateInfo in dep])
    if not found["summaries"]:
        fail("gcgate: nothing to check: no Go package is compiled in or below deps")
    log, junit, sarif, status, baseline = [ctx.actions.declare_file(ctx.label.name + suffix) for suffix in [".txt", ".xml", ".sarif", ".status", ".baseline"]]
    baselines = ctx.actions.declare_directory(ctx.label.name + ".baselines")

    # The verdict is made by a build action, where gcgate can run even if the
    # target is another platform. The test only hands it over.
    run(
        ctx,
        "test",
        {"o": log},
        siblings = [junit, sarif, status, baseline, baselines],
        inputs = [found["inputs"]],
        files = {
            "policy": ctx.files.policy if ctx.attr.policy else ctx.files._policy,
            "baseline": ctx.files.baseline if ctx.attr.policy or ctx.attr.baseline else ctx.files._baseline,
        },
        words = ["-partial=%s" % ctx.attr.partial],
        summaries = found["summaries"],
        mnemonic = "GcgateTest",
        progress_message = "Judging the dependencies of %{label} by the gcgate policy",
    )

    # A test that could not check has no baseline and no SARIF to offer, so asking for those fails.
    checked = ctx.actions.declare_file(ctx.label.name + ".checked")
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = ["-c", _REQUIRE_VERDICT, "sh", status.path, log.path, checked.path],
        inputs = [status, log],
        outputs = [checked],
        mnemonic = "GcgateChecked",
        toolchain = GO_TOOLCHAIN,
    )
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._script,
        output = script,
        substitutions = {"{stem}": log.short_path.removesuffix(".txt").replace("'", "'\\''")},
        is_executable = True,
    )
    return [
        DefaultInfo(executable = script, runfiles = ctx.runfiles([log, junit, status])),
        OutputGroupInfo(gcgate_baseline = [checked, baseline, baselines], gcgate_test_sarif = [checked, sarif]),
    ]

gcgate_test = rule(
    implementation = _gcgate_test_impl,
    doc = "Judges every Go package in and below deps, as gcgate check does, and writes JUnit XML.",
    test = True,
    toolchains = [config_common.toolchain_type(GO_TOOLCHAIN, mandatory = False)],
    attrs = FLAG_ATTRS | {
        "deps": attr.label_list(
            doc = "Go targets, or any targets that depend on some.",
            mandatory = True,
            allow_files = True,
            aspects = [walk],
            cfg = _as_shipped,
        ),
        "policy": attr.label(
            doc = "The policy, or a filegroup of policies and their profiles. The default is the policy flag.",
            allow_files = True,
        ),
        "baseline": attr.label(
            doc = "The baseline, or a filegroup of several. Unless policy is set, the default is the baseline flag.",
            allow_files = True,
        ),
        "partial": attr.bool(
            doc = "Whether the policy also has rules for packages that deps do not reach, as when several services share it.",
        ),
        "_script": attr.label(default = ":test.sh.tpl", allow_single_file = True),
    },
)
