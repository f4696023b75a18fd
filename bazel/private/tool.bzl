"""The label flags, and the actions that run gcgate on captured facts."""

FLAG_ATTRS = {
    "_baseline": attr.label(default = "//:baseline", allow_files = True),
    "_binary": attr.label(default = "//:binary", allow_files = True, cfg = "exec"),
    "_policy": attr.label(default = "//:policy", allow_files = True),
}

def gcgate_binary(ctx):
    """Returns the executable that the binary flag names."""
    info = ctx.attr._binary[DefaultInfo]
    if info.files_to_run and info.files_to_run.executable:
        return info.files_to_run.executable
    if len(ctx.files._binary) != 1:
        fail("gcgate: set --@gcgate//:binary to the gcgate executable, or to a target that builds it")
    return ctx.files._binary[0]

def run_on_facts(ctx, verb, judged, imported, std, outputs, policy = [], baseline = [], **kwargs):
    """Registers an action that reads bundles of facts.

    Args:
      ctx: the context of the rule or aspect.
      verb: the subcommand of gcgate bazel.
      judged: depset of the bundles that the action is about.
      imported: depset of the bundles of their imports.
      std: depset of the bundles of the standard library.
      outputs: the files to write, by the name of their flag.
      policy: the policy file and its profiles.
      baseline: the baseline file, if any.
      **kwargs: further arguments of ctx.actions.run.
    """
    args = ctx.actions.args()
    args.add_all(["bazel", verb])
    for flag, file in outputs.items():
        args.add(file, format = "-" + flag + "=%s")
    args.add_all(policy, format_each = "-policy=%s")
    args.add_all(baseline, format_each = "-baseline=%s")
    ctx.actions.run(
        executable = gcgate_binary(ctx),
        arguments = [
            args,
            _file_list(ctx, "judged", judged),
            _file_list(ctx, "imported", depset(transitive = [imported, std])),
        ],
        inputs = depset(policy + baseline, transitive = [judged, imported, std]),
        outputs = outputs.values(),
        toolchain = None,
        **kwargs
    )

def _file_list(ctx, flag, files):
    args = ctx.actions.args()
    args.use_param_file("-" + flag + "=%s", use_always = True)
    args.set_param_file_format("multiline")
    args.add_all(files)
    return args
