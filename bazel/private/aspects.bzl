"""The aspect that walks the build graph, and the one that makes its verdicts count.

walk registers two actions for each Go target: one describes it, and one judges it.
Bazel runs an action only if its output is asked for. So gcgate puts the verdicts
in the _validation output group, which every build asks for. gcgate_test uses the
same walk, but asks only for the descriptions.

The Go side of each action is in internal/host/bazel.
"""

load("@rules_go//go:def.bzl", "GoArchive")
load(":tool.bzl", "FLAG_ATTRS", "FlagInfo", "GO_TOOLCHAIN", "run")

GcgateInfo = provider(
    doc = "What gcgate can do for a target. Nothing runs until one of these files is asked for.",
    fields = {
        "own": "Files for the packages that the target compiles.",
        "below": "Files for every package that the target depends on.",
        "importable": "Files for the packages that an importer of the target may need.",
        "imports": "Files for the packages that the target's sources may need, wherever they are compiled.",
        "std": "Files for the standard library that the target compiles against, or provides.",
        "stands_alone": "Whether the target is a library that compiles without those that embed it.",
    },
)

# Files are depsets by these names. "inputs" are what it takes to read a package, or to compile it again.
_KINDS = ["summaries", "inputs", "std_settings", "verdicts", "sarif", "facts"]

# These lead to the standard library.
_STD_ATTRS = ["_go_context_data", "_stdlib", "stdlib"]

# These lead to rules_go's own Go code, which is no part of the program.
_MACHINERY_ATTRS = _STD_ATTRS + ["_bincov", "_nogo", "_testmain_additional_deps"]

# These lead to files and programs, never to imports.
_FILE_ATTRS = ["cdeps", "data", "embedsrcs", "srcs", "tools"]

_CHANGED = "this release of rules_go, or this rule, builds Go code in a way that gcgate cannot replay"

def merge(parts):
    """Joins files of each kind."""
    return {kind: depset(transitive = [part[kind] for part in parts if kind in part]) for kind in _KINDS}

def reached(info):
    """Returns the files for a target and all that it depends on."""
    return merge([info.own, info.below])

def _dependencies(ctx):
    """Returns pairs of an attribute's name and the GcgateInfo of a target in it."""
    pairs = []
    for name in dir(ctx.rule.attr):
        value = getattr(ctx.rule.attr, name)
        if type(value) == "dict":
            value = value.keys() + value.values()
        for dep in value if type(value) == "list" else [value]:
            if type(dep) == "Target" and GcgateInfo in dep:
                pairs.append((name, dep[GcgateInfo]))
    return pairs

def _is_test(ctx):
    return ctx.rule.kind.endswith("_test")

def _compile_actions(target, ctx):
    actions = [action for action in target.actions if action.mnemonic.startswith("GoCompilePkg")]
    if GoArchive not in target or target[GoArchive].data.file.owner != ctx.label:
        return actions
    archive = target[GoArchive]
    if not [action for action in actions if archive.data.file in action.outputs.to_list()]:
        fail("gcgate: no GoCompilePkg action makes the archive of %s: %s" % (ctx.label, _CHANGED))
    if not _is_test(ctx):
        return actions

    # A test also compiles a generated main package, and a first version of the
    # tested package that it may then replace.
    linked = {lib: True for lib in archive.libs.to_list() if lib != archive.data.file}
    return [action for action in actions if [out for out in action.outputs.to_list() if out in linked]]

def _is_judged(ctx):
    """Returns whether the target's tags and the packages flag let it be judged. The last matching pattern wins."""
    patterns = ctx.attr._packages[FlagInfo].value
    judged = not patterns or patterns[0].startswith("-")
    for pattern in patterns:
        text = pattern.removeprefix("-")
        if not text.startswith("//") or ":" in text:
            fail("gcgate: --@gcgate//:packages takes //a/b, //a/... or either after a minus, not " + pattern)
        folder = "//" + ctx.label.package
        if not ctx.label.workspace_name and (text == folder or text.endswith("/...") and (folder + "/").startswith(text.removesuffix("..."))):
            judged = text == pattern
    return judged and "no-gcgate" not in ctx.rule.attr.tags

def _declare(ctx, name):
    return ctx.actions.declare_file(ctx.label.name + ".gcgate/" + name)

def _describe(ctx, std, compiles, sources, inputs):
    """Returns the files for a target's packages, and the file with its part of the policy."""
    outputs = {"o": _declare(ctx, "summary.json"), "target-policy": _declare(ctx, "policy.json")}
    run(
        ctx,
        "describe",
        outputs = outputs,
        inputs = [depset(sources)],
        files = {"std": std, "policy": ctx.files._policy, "baseline": ctx.files._baseline},
        words = [
            "-label=" + str(ctx.label).replace("@@//", "//").replace("@//", "//"),
            "-dir=" + ctx.label.workspace_root + "/" + ctx.label.package,
            "-coverage=%s" % ctx.configuration.coverage_enabled,
        ],
        compiles = compiles,
        mnemonic = "GcgateDescribe",
        progress_message = "Finding what the gcgate policy asks of %{label}",
    )
    return {
        "summaries": depset([outputs["o"]]),
        "inputs": depset([outputs["o"]] + inputs, transitive = [action.inputs for action in compiles]),
    }, outputs["target-policy"]

def _describe_std(ctx, action):
    sources, settings = _declare(ctx, "sources.zip"), _declare(ctx, "settings.json")
    run(ctx, "std", {"o": sources, "std": settings}, inputs = [action.inputs], compiles = [action], mnemonic = "GcgateStd", progress_message = "Listing the Go standard library")
    files, _ = _describe(ctx, [sources], [], [], [sources] + action.outputs.to_list())
    return files | {"std_settings": depset([settings])}

def _judge(ctx, own, target_policy, seen, embeds):
    """Returns the verdict on a target, and the reports that can be asked for."""
    name = ctx.label.name
    verdict = _declare(ctx, "passed")
    sarif = ctx.actions.declare_file(name + ".gcgate.sarif")
    facts = []
    common = dict(
        inputs = [own["inputs"], seen["inputs"]],
        words = ["-embeds=%s" % embeds],
        summaries = depset(own["summaries"].to_list(), transitive = [seen["summaries"]], order = "postorder"),
    )
    for verb, output in {"judge": verdict, "sarif": sarif}.items():
        unused = _declare(ctx, verb + ".unused")
        run(
            ctx,
            verb,
            {"o": output, "unused": unused},
            files = {"target-policy": [target_policy]},
            unused_inputs_list = unused,
            mnemonic = "Gcgate" + verb.capitalize(),
            progress_message = "Judging %{label} by the gcgate policy",
            **common
        )
    if not ctx.label.workspace_name and not _is_test(ctx):
        facts.append(ctx.actions.declare_file(name + ".gcgate.json"))
        run(ctx, "facts", {"o": facts[0]}, mnemonic = "GcgateFacts", **common)
    return {"verdicts": depset([verdict]), "sarif": depset([sarif]), "facts": depset(facts)}

def _walk_impl(target, ctx):
    # A gcgate_test reports on its dependencies itself, maybe by another policy.
    is_tool = "-exec" in ctx.bin_dir.path and not ctx.attr._tools[FlagInfo].value
    if is_tool or ctx.rule.kind == "gcgate_test":
        return [GcgateInfo(own = {}, below = {}, importable = {}, imports = {}, std = {}, stands_alone = False)]
    std, below, imports, embeds = [], [], [], False
    for name, dep in _dependencies(ctx):
        if name in _STD_ATTRS:
            std.append(dep.std)
        if name in _MACHINERY_ATTRS:
            continue

        # An embedded library is compiled as part of this one, and may not compile alone.
        # But the library of a test reports for itself, so that a finding comes once.
        whole = name != "embed" or _is_test(ctx) and len(ctx.rule.attr.embed) == 1 and dep.stands_alone
        embeds = embeds or whole and name == "embed"
        below += [dep.own, dep.below] if whole else [dep.below]
        if name not in _FILE_ATTRS:
            imports.append(dep.importable if whole else dep.imports)

    compiles = _compile_actions(target, ctx)
    std_builds = [action for action in target.actions if action.mnemonic == "GoStdlib"]
    if [action for action in compiles + std_builds if not action.args]:
        fail("gcgate: the arguments of the actions of %s cannot be read: %s" % (ctx.label, _CHANGED))
    std = merge([_describe_std(ctx, action) for action in std_builds] or std)
    imports, own = merge(imports), {}
    if compiles:
        if not std["std_settings"]:
            fail("gcgate: no GoStdlib action makes the standard library of %s: %s" % (ctx.label, _CHANGED))
        sources = [f for action in compiles for f in action.inputs.to_list() if f.extension == "go" or f.is_directory and f.basename != "pkg"]
        archives = [out for action in compiles for out in action.outputs.to_list() if out.extension == "a"]
        own, target_policy = _describe(ctx, std["std_settings"].to_list(), compiles, sources, archives)
        if _is_judged(ctx):
            own |= _judge(ctx, own, target_policy, merge([imports, std]), embeds)
        below.append(std)
    is_program = GoArchive in target and getattr(target[GoArchive].source, "is_main", False)
    return [GcgateInfo(
        own = own,
        below = merge(below),
        importable = {} if is_program else merge([own, imports]),
        imports = imports,
        std = std,
        stands_alone = bool(compiles) and not is_program and "manual" not in ctx.rule.attr.tags,
    )]

walk = aspect(
    implementation = _walk_impl,
    doc = "Registers the actions that describe and judge each Go package.",
    # A program can lie behind any attribute, such as those of a filegroup or genrule.
    attr_aspects = ["*"],
    apply_to_generating_rules = True,
    attrs = FLAG_ATTRS | {"_packages": attr.label(default = "//:packages"), "_tools": attr.label(default = "//:tools")},
    provides = [GcgateInfo],
    toolchains = [config_common.toolchain_type(GO_TOOLCHAIN, mandatory = False)],
)

def _gcgate_impl(target, _ctx):
    files = reached(target[GcgateInfo])
    return [OutputGroupInfo(_validation = files["verdicts"], gcgate_facts = files["facts"], gcgate_sarif = files["sarif"])]

gcgate = aspect(
    implementation = _gcgate_impl,
    doc = "Fails the build if a Go package in or below a target breaks the policy.",
    apply_to_generating_rules = True,
    requires = [walk],
)
