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
        "if_imported": "Files that count only once the target is imported, and so is known to be a whole package.",
        "folder": "The folder of the target's package, or \"\" if the target does not tell.",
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

def _own_folder(ctx):
    """Returns the folder that the target's srcs and importpath point to, or ""."""
    written = [f for f in getattr(ctx.rule.files, "srcs", []) if f.is_source and f.extension == "go"]
    at_home = [f for f in written if f.owner.package == ctx.label.package]
    if not at_home and getattr(ctx.rule.attr, "importpath", "").endswith("/" + ctx.label.package):
        return _build_folder(ctx)
    return ((at_home or written)[0].dirname or ".") if written else ""

def _build_folder(ctx):
    return "./%s/%s" % (ctx.label.workspace_root, ctx.label.package)

def _folder(ctx):
    """Returns the folder that relative patterns match, or "" if only that of the BUILD file is left.

    A test lies where its library does, and so does any other target without sources of its own.
    A go_source from another Bazel package has no say, since several packages can share it.
    """
    embedded = [
        dep[GcgateInfo].folder
        for dep in getattr(ctx.rule.attr, "embed", [])
        if GcgateInfo in dep and (dep[GcgateInfo].own or dep.label.package == ctx.label.package)
    ]
    own = [_own_folder(ctx)]
    known = [folder for folder in (embedded + own if _is_test(ctx) else own + embedded) if folder]
    return known[0] if known else ""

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

def _describe(ctx, folder, std, compiles, sources, inputs):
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
            "-dir=" + folder,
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
    files, target_policy = _describe(ctx, "", [sources], [], [], [sources] + action.outputs.to_list())
    common = dict(inputs = [files["inputs"], action.inputs], summaries = files["summaries"])
    return files | {"std_settings": depset([settings])} | _verdicts(ctx, "Std", target_policy, common)

def _verdicts(ctx, kind, target_policy, common):
    """Registers an action that fails on a finding, and one that writes findings as SARIF. kind ends their mnemonics."""
    stem = kind.lower() + "." if kind else ""
    verdict = _declare(ctx, stem + "passed")
    sarif = ctx.actions.declare_file("%s.gcgate.%ssarif" % (ctx.label.name, stem))
    for verb, output in {"judge": verdict, "sarif": sarif}.items():
        unused = _declare(ctx, stem + verb + ".unused")
        run(
            ctx,
            verb,
            {"o": output, "unused": unused},
            files = {"target-policy": [target_policy]},
            unused_inputs_list = unused,
            mnemonic = "Gcgate" + verb.capitalize() + kind,
            progress_message = "Judging %{label} by the gcgate policy",
            **common
        )
    return {"verdicts": depset([verdict]), "sarif": depset([sarif])}

def _judge(ctx, own, target_policy, seen, embeds, may_be_part):
    """Returns the verdict on a target with the reports that can be asked for, and the files for if_imported."""
    common = dict(
        inputs = [own["inputs"], seen["inputs"]],
        summaries = depset(own["summaries"].to_list(), transitive = [seen["summaries"]], order = "postorder"),
    )
    files = _verdicts(ctx, "", target_policy, common | {"words": ["-embeds=%s" % embeds, "-skip-names=%s" % may_be_part]})
    if not ctx.label.workspace_name and not _is_test(ctx):
        facts = ctx.actions.declare_file(ctx.label.name + ".gcgate.json")
        run(ctx, "facts", {"o": facts}, mnemonic = "GcgateFacts", **common)
        files["facts"] = depset([facts])
    if not may_be_part:
        return files, {}
    alone = dict(inputs = [own["summaries"]], summaries = own["summaries"], words = ["-skip-code"])
    return files, _verdicts(ctx, "Names", target_policy, alone)

def _walk_impl(target, ctx):
    # A gcgate_test reports on its dependencies itself, maybe by another policy.
    is_tool = ctx.attr._is_exec[FlagInfo].value and not ctx.attr._tools[FlagInfo].value
    if is_tool or ctx.rule.kind == "gcgate_test":
        return [GcgateInfo(own = {}, below = {}, importable = {}, imports = {}, std = {}, if_imported = {}, folder = "", stands_alone = False)]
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
        if name == "deps":
            below.append(dep.if_imported)

    compiles = _compile_actions(target, ctx)
    std_builds = [action for action in target.actions if action.mnemonic == "GoStdlib"]
    if [action for action in compiles + std_builds if not action.args]:
        fail("gcgate: the arguments of the actions of %s cannot be read: %s" % (ctx.label, _CHANGED))
    std = merge([_describe_std(ctx, action) for action in std_builds] or std)
    imports, own, if_imported = merge(imports), {}, {}
    is_program = GoArchive in target and getattr(target[GoArchive].source, "is_main", False)
    folder = _folder(ctx) if compiles or ctx.rule.kind == "go_source" else ""
    if compiles:
        if not std["std_settings"]:
            fail("gcgate: no GoStdlib action makes the standard library of %s: %s" % (ctx.label, _CHANGED))
        sources = [f for action in compiles for f in action.inputs.to_list() if f.extension == "go" or f.is_directory and f.basename != "pkg"]
        archives = [out for action in compiles for out in action.outputs.to_list() if out.extension == "a"]
        is_generated = not [f for f in sources if f.is_source and f.owner.workspace_name == ctx.label.workspace_name]
        folder = folder or _build_folder(ctx)
        own, target_policy = _describe(ctx, folder, std["std_settings"].to_list(), compiles, sources, archives)
        if _is_judged(ctx):
            # What a rule such as go_proto_library generates is often a part of a library that
            # embeds it. So a name that it lacks is stale only if something imports it as it is.
            may_be_part = is_generated and not is_program and ctx.rule.kind != "go_library"
            verdicts, if_imported = _judge(ctx, own, target_policy, merge([imports, std]), embeds, may_be_part)
            own |= verdicts
            below.append(std)
        else:
            # Only a target that is judged asks for the verdict on the standard library.
            below.append({kind: std[kind] for kind in ["summaries", "inputs"]})
    return [GcgateInfo(
        own = own,
        below = merge(below),
        importable = {} if is_program else merge([own, imports]),
        imports = imports,
        std = std,
        if_imported = if_imported,
        folder = folder,
        stands_alone = bool(compiles) and not is_program and "manual" not in ctx.rule.attr.tags,
    )]

walk = aspect(
    implementation = _walk_impl,
    doc = "Registers the actions that describe and judge each Go package.",
    # A program can lie behind any attribute, such as those of a filegroup or genrule.
    attr_aspects = ["*"],
    apply_to_generating_rules = True,
    attrs = FLAG_ATTRS | {
        "_is_exec": attr.label(default = ":is_exec"),
        "_packages": attr.label(default = "//:packages"),
        "_tools": attr.label(default = "//:tools"),
    },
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
