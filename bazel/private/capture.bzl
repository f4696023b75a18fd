"""Twins of rules_go's compile actions, which run the same builder through gcgate."""

load("@rules_go//go:def.bzl", "GoArchive")
load(":tool.bzl", "gcgate_binary")

GO_TOOLCHAIN = Label("@rules_go//go:toolchain")

_CHANGED = "this release of rules_go, or this rule, builds Go code in a way that gcgate cannot replay"

def capture_std(target, ctx):
    """Returns the bundles of the standard library, if target builds it."""
    return [
        _twin(ctx, action, "std", ["capture-std"], "GcgateCaptureStd", "the Go standard library")
        for action in target.actions
        if action.mnemonic == "GoStdlib"
    ]

def capture_packages(target, ctx):
    """Returns one bundle for each package that target compiles."""
    flags = ["capture", "-label=" + str(ctx.label).replace("@@//", "//"), "-dir=" + ctx.label.workspace_root + "/" + ctx.label.package]
    if is_test(ctx):
        flags.append("-test")
    unjudged = unjudged_flag(target, ctx)
    if unjudged:
        flags.append("-unjudged=" + unjudged)
    return [
        _twin(ctx, action, str(i), flags, "GcgateCapture", "%{label}")
        for i, action in enumerate(_compile_actions(target, ctx))
    ]

def is_test(ctx):
    return ctx.rule.kind.endswith("_test")

def unjudged_flag(target, ctx):
    """Names the compiler flag by which the configuration is not the code that ships."""
    if ctx.configuration.coverage_enabled:
        return "-cover"
    if GoArchive in target:
        mode = target[GoArchive].source.mode
        for setting, flag in [("race", "-race"), ("msan", "-msan"), ("debug", "-N")]:
            if getattr(mode, setting, False):
                return flag
    return ""

def _compile_actions(target, ctx):
    actions = [action for action in target.actions if action.mnemonic.startswith("GoCompilePkg")]
    if GoArchive not in target or target[GoArchive].data.file.owner != ctx.label:
        return actions
    archive = target[GoArchive]
    if not [action for action in actions if archive.data.file in action.outputs.to_list()]:
        fail("gcgate: no GoCompilePkg action makes the archive of %s: %s" % (ctx.label, _CHANGED))
    if not is_test(ctx):
        return actions

    # A test also compiles a generated main package, and a first version of the
    # tested package that it may then replace.
    linked = {lib: True for lib in archive.libs.to_list() if lib != archive.data.file}
    return [action for action in actions if [out for out in action.outputs.to_list() if out in linked]]

def _twin(ctx, action, suffix, flags, mnemonic, subject):
    if not action.args:
        fail("gcgate: the arguments of %s in %s cannot be read: %s" % (action.mnemonic, ctx.label, _CHANGED))
    bundle = ctx.actions.declare_file("%s.gcgate/%s.facts" % (ctx.label.name, suffix))
    outputs = action.outputs.to_list()
    args = ctx.actions.args()
    args.add("bazel")
    args.add_all(flags)
    args.add(bundle, format = "-o=%s")
    args.add_all([out for out in outputs if not out.is_directory], format_each = "-output=%s")
    args.add_all([out for out in outputs if out.is_directory], format_each = "-output-dir=%s", expand_directories = False)
    args.add("--")
    ctx.actions.run(
        executable = gcgate_binary(ctx),
        # The first of the original arguments is the builder.
        arguments = [args] + action.args,
        inputs = action.inputs,
        outputs = [bundle],
        env = action.env,
        mnemonic = mnemonic,
        progress_message = "Capturing compiler decisions for " + subject,
        toolchain = GO_TOOLCHAIN,
    )
    return bundle
