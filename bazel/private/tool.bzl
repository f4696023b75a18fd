"""The flags, and the way in which every action runs gcgate."""

FlagInfo = provider(doc = "The value of a flag.", fields = ["value"])

def _flag_impl(ctx):
    return [FlagInfo(value = ctx.build_setting_value)]

bool_flag = rule(_flag_impl, build_setting = config.bool(flag = True))
list_flag = rule(_flag_impl, build_setting = config.string_list(flag = True))

_IS_EXEC = "//command_line_option:is exec configuration"

def _copy_is_exec_impl(settings, _attr):
    return {"//private:is_exec_value": settings[_IS_EXEC]}

def _exec_probe_impl(ctx):
    return [ctx.attr.value[FlagInfo]]

# Before Bazel 9 only a transition can read that option. The name of the output folder
# is no guide, since --platform_suffix can put "-exec" in any.
exec_probe = rule(
    implementation = _exec_probe_impl,
    doc = "Tells whether it is configured as a tool of the build.",
    attrs = {"value": attr.label()},
    cfg = transition(implementation = _copy_is_exec_impl, inputs = [_IS_EXEC], outputs = ["//private:is_exec_value"]),
)

FLAG_ATTRS = {
    "_baseline": attr.label(default = "//:baseline", allow_files = True),
    "_binary": attr.label(default = "//:binary", allow_files = True, cfg = "exec"),
    "_policy": attr.label(default = "//:policy", allow_files = True),
}

GO_TOOLCHAIN = Label("@rules_go//go:toolchain")

def _binary(ctx):
    info = ctx.attr._binary[DefaultInfo]
    if info.files_to_run and info.files_to_run.executable:
        return info.files_to_run.executable
    if len(ctx.files._binary) != 1:
        fail("gcgate: set --@gcgate//:binary to the gcgate executable, or to a target that builds it")
    return ctx.files._binary[0]

def run(ctx, verb, outputs, siblings = [], inputs = [], files = {}, words = [], summaries = None, compiles = [], **kwargs):
    """Registers an action of gcgate, on the platform on which Go code is compiled.

    Args:
      ctx: the context of the rule or aspect.
      verb: the subcommand of gcgate bazel.
      outputs: the files to write, by the name of their flag.
      siblings: more files to write, whose names follow from those.
      inputs: depsets of inputs that no flag names.
      files: lists of inputs, by the name of their flag.
      words: other flags.
      summaries: depset of the summaries to read.
      compiles: actions of rules_go, whose environments and command lines are passed on.
      **kwargs: further arguments of ctx.actions.run.
    """
    args = ctx.actions.args()
    args.add_all(["bazel", verb] + words)
    for flag, named in ({flag: [file] for flag, file in outputs.items()} | files).items():
        args.add_all(named, format_each = "-" + flag + "=%s", expand_directories = False)
    arguments = [args]
    if summaries:
        listed = ctx.actions.args().use_param_file("-summaries=%s", use_always = True).set_param_file_format("multiline")
        arguments.append(listed.add_all(summaries))
    arguments.append("--")
    for action in compiles:
        arguments += ["--env=" + json.encode(["%s=%s" % pair for pair in action.env.items()])] + action.args
    ctx.actions.run(
        executable = _binary(ctx),
        arguments = arguments,
        inputs = depset([file for named in files.values() for file in named], transitive = inputs),
        outputs = outputs.values() + siblings,
        toolchain = GO_TOOLCHAIN,
        **kwargs
    )
