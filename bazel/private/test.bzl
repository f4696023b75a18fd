"""The test rule, which judges a whole build at once."""

load(":aspects.bzl", "GcgateInfo", "capture", "reached")
load(":tool.bzl", "FLAG_ATTRS", "run_on_facts")

def _gcgate_test_impl(ctx):
    found = reached([dep[GcgateInfo] for dep in ctx.attr.deps if GcgateInfo in dep])
    if not found.bundles:
        fail("gcgate: nothing to check: no Go package is compiled in or below deps")
    outputs = {
        flag: ctx.actions.declare_file(ctx.label.name + suffix)
        for flag, suffix in {"o": ".txt", "junit": ".xml", "status": ".status", "debt": ".baseline"}.items()
    }

    # The verdict is made by a build action, where gcgate can run even if the
    # target is another platform. The test only hands it over.
    run_on_facts(
        ctx,
        "test",
        judged = found.bundles,
        imported = depset(),
        std = found.std,
        outputs = outputs,
        policy = ctx.files.policy if ctx.attr.policy else ctx.files._policy,
        baseline = ctx.files.baseline if ctx.attr.policy or ctx.attr.baseline else ctx.files._baseline,
        mnemonic = "GcgateTest",
        progress_message = "Judging the dependencies of %{label} by the gcgate policy",
    )
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._script,
        output = script,
        substitutions = {"{stem}": outputs["o"].short_path.removesuffix(".txt").replace("'", "'\\''")},
        is_executable = True,
    )
    return [
        DefaultInfo(executable = script, runfiles = ctx.runfiles(outputs.values())),
        OutputGroupInfo(gcgate_baseline = [outputs["debt"]]),
    ]

gcgate_test = rule(
    implementation = _gcgate_test_impl,
    doc = "Judges every Go package in and below deps, as gcgate check does, and writes JUnit XML.",
    test = True,
    attrs = FLAG_ATTRS | {
        "deps": attr.label_list(
            doc = "Go targets, or any targets that depend on some.",
            mandatory = True,
            allow_files = True,
            aspects = [capture],
        ),
        "policy": attr.label(
            doc = "The policy, or a filegroup of it and its profiles. The default is the policy flag.",
            allow_files = True,
        ),
        "baseline": attr.label(
            doc = "The baseline. Unless policy is set, the default is the baseline flag.",
            allow_single_file = True,
        ),
        "_script": attr.label(default = ":test.sh.tpl", allow_single_file = True),
    },
)
